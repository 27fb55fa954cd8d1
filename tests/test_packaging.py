import configparser
from pathlib import Path

ROOT = Path(__file__).parents[1]


def test_setup_lists_every_package():
    setup = configparser.ConfigParser()
    setup.read(ROOT / "setup.cfg")
    modules = [*ROOT.glob("common/triplekit/**/*.py"), *ROOT.glob("*_tf/**/*.py")]
    found = {
        ".".join(module.parent.relative_to(ROOT).parts).removeprefix("common.")
        for module in modules
    }
    assert set(setup["options"]["packages"].split()) == found
