"""Names the sanitizer under which ./dev sanitize runs the tests."""
import os

SANITIZER = os.environ.get("PPW_TEST_SANITIZER")
