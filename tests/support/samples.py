"""Real files of other tools, which lie beside the checkout and are no part of it."""
import json

import pytest

from support.product import ROOT

FOLDER = ROOT.parent / "shared" / "samples"


def samples(kind):
    """For parametrize("path, expected", ...): each file of one subfolder, with its right values."""
    index = FOLDER / "expected.json"
    if not index.exists():
        return [pytest.param(None, None, marks=pytest.mark.skip(reason=f"there is no {index}"))]
    return [pytest.param(FOLDER / name, entry["expect"], id=name)
            for name, entry in json.loads(index.read_text()).items() if name.startswith(f"{kind}/")]
