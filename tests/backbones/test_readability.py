"""Data that a backbone's tokenizer cannot read."""

import json
from pathlib import Path

import pytest
from tiny_backbone import write_backbone

from triplekit import InputError
from triplekit.backbones import pretrained
from triplekit.backbones.readability import unknown_shares
from triplekit.data.reading import read_labelled
from triplekit.ledger import Ledger
from triplekit.recipe import DEFAULT_BACKBONE
from triplekit.training.corpus import Sources
from triplekit.training.plan import Request, plan_new_run

UNKNOWN_SCRIPT = Path(__file__).parent.parent / "cases" / "unknown_script.jsonl"
ORDINARY = ("Ann has lived in Rome for years.", "Ann", "Rome")


def plan(path, backbone):
    return plan_new_run(Request("tdeer", Sources(train=str(path)), str(backbone), None, None, {}))


def labelled(path, examples):
    records = [
        {"text": text, "triples": [{"subject": subject, "relation": "r", "object": object_}]}
        for text, subject, object_ in examples
    ]
    path.write_text("".join(json.dumps(record) + "\n" for record in records))
    return path


@pytest.mark.parametrize("family", ["bert", "xlm-roberta"])
def test_an_unknown_script_is_refused_with_a_backbone_that_fits(family, tmp_path):
    english = write_backbone(tmp_path, [ORDINARY[0]], family)
    with pytest.raises(InputError, match=r"(?s)not know 100%.*--backbone FacebookAI/xlm-roberta"):
        plan(UNKNOWN_SCRIPT, english)


def test_backbones_that_can_read_the_script_take_it(tmp_path):
    texts = [record.text for record in read_labelled(UNKNOWN_SCRIPT, Ledger())]
    chinese = write_backbone(tmp_path / "chinese", texts)
    bytewise = write_backbone(tmp_path / "bytewise", [ORDINARY[0]], "roberta")
    for backbone in (chinese, bytewise, "lstm"):
        assert plan(UNKNOWN_SCRIPT, backbone).config.relations == ["employer"]


@pytest.mark.parametrize(
    "example",
    [
        ("As everyone who reads the papers knows by now, 赵 has left for 鲸.", "赵", "鲸"),
        ("Ann , Rome , 1 , 2 , 3 : อาศัยอยู่ในเมืองมานานหลายปี", "Ann", "Rome"),
    ],
    ids=["only the entities", "one long unknown token"],
)
def test_partly_unreadable_data_is_refused(example, tiny_backbone, tmp_path):
    with pytest.raises(InputError, match="cannot read the training data"):
        plan(labelled(tmp_path / "train.jsonl", [example]), tiny_backbone)


def test_emoji_and_a_few_foreign_names_pass(tiny_backbone, tmp_path):
    examples = [ORDINARY] * 8
    examples += [("Ann 😍😍😍😍😍😍😍😍 Rome 🎉🎉🎉🎉🎉🎉🎉🎉", "Ann", "Rome")] * 8
    examples += [("Ջիվան lives in ქუთაისი.", "Ջիվան", "ქუთაისი")]
    assert plan(labelled(tmp_path / "train.jsonl", examples), tiny_backbone).config.relations


@pytest.mark.parametrize(
    ("file", "low", "high"),
    [("webnlg/dev_triples.json", 0, 0.01), ("duie2_sample/dev.jsonl", 0.5, 1)],
)
def test_real_corpora_are_far_from_the_limit(file, low, high, corpora):
    records = read_labelled(corpora / file, Ledger())
    shares = unknown_shares(records, pretrained.load_tokenizer(DEFAULT_BACKBONE))
    assert all(low <= share <= high for share in shares)
