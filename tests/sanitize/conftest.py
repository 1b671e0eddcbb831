"""These tests need the build of ./dev sanitize."""
from support.sanitizers import SANITIZER

collect_ignore_glob = [] if SANITIZER else ["*"]
