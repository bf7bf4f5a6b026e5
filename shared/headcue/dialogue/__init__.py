"""The addressee and their answers, from poses and gestures alone, whoever sends those.

Plain Python, so that the client can use it.
"""
