"""Verifying a network camera's certificate."""

import socket
import ssl
from urllib.parse import urlsplit

import certifi

from headcue.config.camera import CameraSettings
from headcue.errors import UserError

_PORTS = {"https": 443, "rtsps": 322}


def tls_options(settings: CameraSettings) -> dict[str, str]:
    """For FFmpeg, which by itself looks for trusted roots in a file that Debian lacks."""
    options = {"tls_verify": "1", "ca_file": _trusted_file(settings)}
    return options | ({"verifyhost": settings.tls_name} if settings.tls_name else {})


def check_ca_file(settings: CameraSettings) -> None:
    if settings.ca_file is None:
        return
    try:
        _context(settings)
    except ssl.SSLError:
        raise UserError(
            f"camera.ca_file, {settings.ca_file}, holds no certificate in PEM form. Convert a "
            "binary one with `openssl x509 -inform der -in FILE -out camera.pem`."
        ) from None
    except OSError as error:
        raise UserError(
            f"Cannot read camera.ca_file, {settings.ca_file}: {error.strerror}. Check the path."
        ) from None


def certificate_fault(url: str, settings: CameraSettings) -> str | None:
    """Why the certificate is refused, if it is. FFmpeg reports only an input/output error."""
    try:
        parts = urlsplit(url)
        if parts.scheme in _PORTS and parts.hostname:
            address = (parts.hostname, parts.port or _PORTS[parts.scheme])
            with socket.create_connection(address, settings.timeout_s) as plain:
                name = settings.tls_name or parts.hostname
                _context(settings).wrap_socket(plain, server_hostname=name).close()
    except ssl.SSLCertVerificationError as error:
        return error.verify_message.partition(",")[0]  # the rest quotes the URL
    except (OSError, ValueError):
        pass
    return None


def _trusted_file(settings: CameraSettings) -> str:
    if settings.ca_file:
        return str(settings.ca_file.expanduser())
    return ssl.get_default_verify_paths().cafile or certifi.where()


def _context(settings: CameraSettings) -> ssl.SSLContext:
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.load_verify_locations(_trusted_file(settings))
    return context
