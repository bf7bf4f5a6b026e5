"""Head pose as in Wall et al. 2017, III-A and III-B: dlib's landmarks, then SVRs."""

from headcue.pose.dlib_engine.engine import DlibEngine

__all__ = ["DlibEngine"]
