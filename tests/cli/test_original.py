import json
import shlex

import pytest
from tiny_backbone import write_google_checkpoint

from triplekit import InputError
from triplekit.cli.main import main
from triplekit.cli.original import translate
from triplekit.data.relation_list import read_relation_list
from triplekit.data.writing import write_labelled
from triplekit.ledger import Ledger
from triplekit.storage import RunFolder


@pytest.fixture
def script(tmp_path, monkeypatch, hard_spans, tiny_backbone):
    """The authors' files in the working folder, and the relations of rel2id.json."""
    monkeypatch.chdir(tmp_path)
    write_google_checkpoint(tmp_path / "bert", tiny_backbone)
    write_labelled(hard_spans, "triples.json", "casrel", Ledger())
    relations = [
        "unused",
        *sorted({triple.relation for each in hard_spans for triple in each.triples}, reverse=True),
    ]
    ids = {name: id for id, name in enumerate(relations)}
    (tmp_path / "rel2id.json").write_text(
        json.dumps([dict(enumerate(relations)), ids], sort_keys=True)
    )
    return relations


SHARED = shlex.split("--model_name NYT --rel_path rel2id.json --bert_dir bert --verbose 2")
TRAIN = [
    *SHARED,
    *shlex.split(
        "--do_train --train_path triples.json --dev_path triples.json --save_path ckpts/a.model"
    ),
]


def test_the_authors_two_commands_train_and_test(script, capsys):
    flags = shlex.split(
        "--learning_rate 0.001 --neg_samples 4 --max_sample_triples 5 --epoch 1 --batch_size 6"
    )
    assert main([*TRAIN, *flags, "--max_len", "99"]) == 0
    config = RunFolder("ckpts/a.model").read_config()
    assert (config.model, config.relations, config.model_config.relation_negatives) == (
        "tdeer",
        script,
        4,
    )
    settings = config.training["settings"]
    assert [settings[name] for name in ("learning_rate", "epochs", "batch_size", "max_length")] == [
        0.001,
        1,
        6,
        99,
    ]
    capsys.readouterr()
    flags = shlex.split(
        "--do_test --test_path triples.json --ckpt_path ckpts/a.model --max_len 512"
    )
    assert main([*flags, *SHARED]) == 0
    printed = capsys.readouterr()
    assert "first-word" in printed.out
    assert "warning: The run's epoch and threshold were chosen on" in printed.err


def test_a_relation_that_is_not_listed_stops_training(script, tmp_path, capsys):
    (tmp_path / "rel2id.json").write_text(json.dumps(script[:-1]))
    assert main(TRAIN) == 1
    assert f"the relation {script[-1]!r} is not in" in capsys.readouterr().err
    assert not (tmp_path / "ckpts").exists()


def test_the_authors_weights_are_refused(tmp_path, capsys):
    (tmp_path / "nyt.model").write_bytes(b"\x89HDF")
    assert (
        main(["--do_test", "--test_path", "t.json", "--ckpt_path", str(tmp_path / "nyt.model")])
        == 1
    )
    assert "weights from the authors' code are not supported" in capsys.readouterr().err


def test_both_actions_run_in_order_and_nyt11_is_matched_exactly():
    train, test = translate(
        [*TRAIN, "--do_test", "--test_path", "t.json", "--model_name", "NYT11-HRL"]
    )
    assert train[0] == "train"
    assert test == ["evaluate", "ckpts/a.model", "--test=t.json", "--match=exact"]


def test_a_missing_flag_is_named(capsys):
    with pytest.raises(SystemExit):
        main(["--do_train", "--train_path", "t.json"])
    assert "needs --save_path" in capsys.readouterr().err


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize(
    "listed", [["é", "a"], {"a": 1, "é": 0}, [{"0": "é", "1": "a"}, {"a": 1, "é": 0}]]
)
def test_relation_lists_keep_the_order_of_their_ids(listed, encoding, tmp_path):
    (tmp_path / "list.json").write_text(json.dumps(listed, ensure_ascii=False), encoding=encoding)
    assert read_relation_list(tmp_path / "list.json") == ["é", "a"]


@pytest.mark.parametrize("content", ["[]", "{}", "[1]", '{"a": "b"}', "[{"])
def test_other_json_is_not_a_relation_list(content, tmp_path):
    (tmp_path / "list.json").write_text(content)
    with pytest.raises(InputError, match=r"list\.json"):
        read_relation_list(tmp_path / "list.json")
