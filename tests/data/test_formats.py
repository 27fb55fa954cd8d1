import pytest

from triplekit.data.reading import read_labelled
from triplekit.data.texts import stream_texts
from triplekit.errors import InputError
from triplekit.records import Entity, Record, Triple

TEXT = "Paris Hilton flew to Paris ."
HILTON, PARIS = Entity("Paris Hilton", 0, 12, "PER"), Entity("Paris", 21, 26, "LOC")
PLACED = Triple(HILTON, "visits", PARIS)
TYPED = Triple(Entity("Paris Hilton", type="PER"), "visits", Entity("Paris", type="LOC"))
PLAIN = Triple(Entity("Paris Hilton"), "visits", Entity("Paris"))


def region(id, entity, **extra):
    value = {"start": entity.start, "end": entity.end, "text": entity.text, "labels": [entity.type]}
    return {"id": id, "type": "labels", "value": value | extra}


def annotation(*labels, direction="right", **extra):
    relation = {
        "type": "relation",
        "from_id": "a",
        "to_id": "b",
        "direction": direction,
        "labels": list(labels),
    }
    return {"result": [relation, region("a", HILTON), region("b", PARIS)], **extra}


def task(*annotations, **extra):
    return {"data": {"text": TEXT}, "annotations": list(annotations), **extra}


DOCCANO = {
    "entities": [
        {"id": 7, "start_offset": 0, "end_offset": 12, "label": "PER"},
        {"id": 3, "start_offset": 21, "end_offset": 26, "label": "LOC"},
    ],
    "relations": [{"from_id": 7, "to_id": 3, "type": "visits"}],
}
PRODIGY = {
    "text": TEXT,
    "_task_hash": 1,
    "answer": "accept",
    "relations": [
        {
            "head_span": {"start": 0, "end": 12, "label": "PER"},
            "child_span": {"start": 21, "end": 26, "label": "LOC"},
            "label": "visits",
        }
    ],
}
SPERT = {
    "tokens": TEXT.split(),
    "entities": [{"type": "LOC", "start": 4, "end": 5}, {"type": "PER", "start": 0, "end": 2}],
    "relations": [{"type": "visits", "head": 1, "tail": 0}],
}
SPO = {"subject": "Paris Hilton", "predicate": "visits", "object": "Paris"}
TPLINKER = {
    "text": TEXT,
    "relation_list": [SPO | {"subj_char_span": [0, 12], "obj_char_span": [21, 26]}],
}
SENT_TEXT = {
    "sentText": TEXT,
    "relationMentions": [{"em1Text": "Paris Hilton", "em2Text": "Paris", "label": "visits"}],
    "entityMentions": [
        {"start": 0, "label": "PER", "text": "Paris Hilton"},
        {"label": "LOC", "text": "Paris"},
    ],
}
DUIE_2 = SPO | {
    "subject_type": "PER",
    "object": {"@value": "Paris"},
    "object_type": {"@value": "LOC"},
}
TYPES = [{"text": e.text, "type": e.type, "char_span": [e.start, e.end]} for e in (HILTON, PARIS)]
SAMPLES = {
    "records": (Record(TEXT, (PLACED,)).to_json(), PLACED),
    "records of strings": ({"text": TEXT, "triples": [SPO | {"relation": "visits"}]}, PLAIN),
    "casrel": ({"text": TEXT, "triple_list": [["Paris Hilton", "visits", "Paris"]]}, PLAIN),
    "tplinker": (TPLINKER | {"entity_list": TYPES}, PLACED),
    "spert": (SPERT, PLACED),
    "sentText": (SENT_TEXT, TYPED),
    "duie 1": (
        {"text": TEXT, "spo_list": [SPO | {"subject_type": "PER", "object_type": "LOC"}]},
        TYPED,
    ),
    "duie 2": ({"text": TEXT, "spo_list": [DUIE_2]}, TYPED),
    "doccano": ({"text": TEXT} | DOCCANO, PLACED),
    "older doccano": ({"data": TEXT, "label": DOCCANO}, PLACED),
    "doccano lists": (
        DOCCANO | {"text": TEXT, "entities": [[7, 0, 12, "PER"], [3, 21, 26, "LOC"]]},
        PLACED,
    ),
    "prodigy": (PRODIGY, PLACED),
    "label studio": (task(annotation("visits")), PLACED),
    "older label studio": ({"data": {"text": TEXT}, "completions": [annotation("visits")]}, PLACED),
}


def outcomes(ledger):
    return [entry.outcome for entry in ledger.entries]


def damaged(value):
    """Copies of a JSON value, each with one part replaced by something of another kind."""
    yield from (None, True, -1, 2.5, 10**30, "", "\ud800", [], [[]], {}, {"\ud800": 1})
    if isinstance(value, dict):
        for key in value:
            yield {name: inner for name, inner in value.items() if name != key}
            yield from (value | {key: inner} for inner in damaged(value[key]))
    if isinstance(value, list):
        for index, each in enumerate(value):
            yield from ([*value[:index], inner, *value[index + 1 :]] for inner in damaged(each))


@pytest.mark.parametrize("name", SAMPLES)
def test_each_format_is_recognised_by_content(name, read, save, ledger):
    item, triple = SAMPLES[name]
    assert read([item], "export") == [Record(TEXT, (triple,), is_tokenized=name == "spert")]
    assert not ledger.entries
    assert list(stream_texts([save([item])])) == [Record(TEXT, is_tokenized=name == "spert")]


@pytest.mark.parametrize("name", SAMPLES)
def test_damage_anywhere_gives_a_message_or_sound_offsets(name, read, save):
    for item in damaged(SAMPLES[name][0]):
        try:
            records = read([item])
        except InputError as error:
            assert "data.jsonl, line 1" in str(error)
            records = []
        for record in records:
            for entity in (
                entity for triple in record.triples for entity in (triple.subject, triple.object)
            ):
                assert entity.start is None or record.text[entity.start : entity.end] == entity.text
        assert len(list(stream_texts([save([{"text": "a"}, item])]))) == 2


def test_a_placeholder_type_is_no_type(read):
    [record] = read(
        [TPLINKER | {"entity_list": [entity | {"type": "DEFAULT"} for entity in TYPES]}]
    )
    assert record.triples[0].object == Entity("Paris", 21, 26)


def test_none_is_no_triple(read, ledger):
    mentions = [{"em1Text": "Paris", "em2Text": "Paris Hilton", "label": "None"}]
    assert read([SENT_TEXT | {"relationMentions": mentions}]) == [Record(TEXT)]
    assert outcomes(ledger) == ["skipped"]


def test_each_slot_of_a_complex_object_is_a_triple(read):
    [record] = read(
        [{"text": TEXT, "spo_list": [DUIE_2 | {"object": {"@value": "Paris", "how": "flew"}}]}]
    )
    assert record.triples == (TYPED, Triple(TYPED.subject, "visits_how", Entity("flew")))


@pytest.mark.parametrize(
    "item",
    [
        SPERT | {"relations": [{"type": "visits", "head": 1, "tail": -1}]},
        SPERT | {"entities": [{"start": 0, "end": 2}, {"start": 4, "end": 9}]},
        DOCCANO | {"text": TEXT, "entities": DOCCANO["entities"][:1]},
        DOCCANO
        | {
            "text": TEXT,
            "entities": [*DOCCANO["entities"], {"id": 3, "start_offset": 0, "end_offset": 5}],
        },
        task(annotation()),
    ],
)
def test_a_label_that_cannot_be_kept_is_lost_with_its_place(item, read, ledger):
    assert read([item]) == [Record(TEXT, is_tokenized="tokens" in item)]
    assert outcomes(ledger) == ["lost"]
    assert ledger.entries[0].place.endswith("data.jsonl, line 1")


@pytest.mark.parametrize("answer", ["reject", "ignore"])
def test_prodigy_examples_that_were_not_accepted_are_no_examples(answer, read, ledger):
    assert read([PRODIGY | {"answer": answer}, PRODIGY | {"relations": []}]) == [Record(TEXT)]
    assert outcomes(ledger) == ["skipped"]


def test_prodigy_relations_between_tokens(read):
    tokens = [{"text": "Paris", "start": 0, "end": 5}, {"text": "Hilton", "start": 6, "end": 12}]
    [record] = read(
        [PRODIGY | {"tokens": tokens, "relations": [{"head": 1, "child": 0, "label": "after"}]}]
    )
    assert record.triples == (Triple(Entity("Hilton", 6, 12), "after", Entity("Paris", 0, 5)),)


def test_label_studio_directions_and_several_labels(read):
    left, both, several = read(
        [task(annotation("visits", direction=way)) for way in ("left", "bi")]
        + [task(annotation("visits", "likes"))]
    )
    assert left.triples == (Triple(PARIS, "visits", HILTON),)
    assert both.triples == (PLACED, *left.triples)
    assert several.triples == (PLACED, Triple(HILTON, "likes", PARIS))


def test_label_studio_tells_unlabelled_tasks_from_texts_without_triples(read, ledger):
    unchecked = task(predictions=[annotation("visits")])
    tasks = [unchecked, task(annotation("visits", was_cancelled=True)), task({"result": []}, id=3)]
    assert read(tasks) == [Record(TEXT, id=3)]
    assert outcomes(ledger) == ["skipped", "skipped"]


def test_label_studio_takes_the_ground_truth_or_else_the_latest_annotation(read, ledger):
    old, new = (
        annotation("visits", "likes", updated_at="2024-01"),
        annotation("visits", updated_at="2024-02"),
    )
    latest, truth = read([task(new, old), task(old | {"ground_truth": True}, new)])
    assert (len(latest.triples), len(truth.triples)) == (1, 2)
    assert [entry.detail for entry in ledger.entries] == ["(Paris Hilton, likes, Paris)"]


def test_label_studio_finds_the_text_under_any_key(read):
    data = {"text": "A headline", "story": TEXT, "source": "wire"}
    assert read([task(annotation("visits"), data=data)]) == [Record(TEXT, (PLACED,))]
    with pytest.raises(InputError, match="cannot tell which"):
        read([task({"result": []}, data={"story": TEXT, "source": "wire"})])


def test_a_choice_on_a_label_studio_region_keeps_its_type(read):
    choice = {"id": "a", "type": "choices", "value": {"start": 0, "end": 12, "choices": ["famous"]}}
    assert read([task({"result": [choice, *annotation("visits")["result"], choice]})])[
        0
    ].triples == (PLACED,)


def test_label_studio_json_min_is_refused(read):
    with pytest.raises(InputError, match="Export as JSON"):
        read([{"text": TEXT, "annotation_id": 1, "label": []}])


BRAT = "T1\tPER 0 12\tParis Hilton\nT2\tLOC 21 26\tParis\n"


def test_brat_by_folder_annotations_or_text(save, ledger, tmp_path):
    text = save(TEXT, "news/a.txt")
    annotations = save(
        f"\ufeffR1\tvisits Arg2:T2 Arg1:T1\t\r\n{BRAT}#1\tNote T1\tfamous\nA1\tSure T1\n",
        "news/a.ann",
    )
    save("[entities]", "annotation.conf")
    assert read_labelled(tmp_path, ledger) == [Record(TEXT, (PLACED,), "news/a.txt")]
    assert list(stream_texts([tmp_path])) == [Record(TEXT, id="news/a.txt")]
    assert (
        read_labelled(text, ledger)
        == read_labelled(annotations, ledger)
        == [Record(TEXT, (PLACED,), str(text))]
    )


def test_brat_equivalence_holds_for_every_ordered_pair(read, save):
    save(TEXT, "a.txt")
    [record] = read(f"{BRAT}T3\tPER 6 12\tHilton\n*\tAlias T1 T2 T3\n", "a.ann")
    assert len(set(record.triples)) == 6


def test_brat_events_and_discontinuous_spans_are_counted(read, save, ledger):
    save(TEXT, "a.txt")
    lines = "T3\tX 0 5;13 17\tParis flew\nR1\tr Arg1:T3 Arg2:T2\nT4\tFly 13 17\tflew\nE1\tFly:T4 Who:T1 To:T2\n"
    assert read(BRAT + lines, "a.ann")[0].triples == ()
    assert [(entry.outcome, entry.place[-6:]) for entry in ledger.entries] == [
        ("lost", f"line {n}") for n in "466"
    ]


def test_a_brat_span_over_a_line_break_is_one_entity(read, save):
    save("Paris\nHilton flew to Paris .", "a.txt")
    [record] = read(BRAT.replace("0 12", "0 5;6 12") + "R1\tvisits Arg1:T1 Arg2:T2", "a.ann")
    assert record.triples[0].subject == Entity("Paris\nHilton", 0, 12, "PER")


def test_brat_mistakes(read, save):
    with pytest.raises(InputError, match="need their text"):
        read(BRAT, "a.ann")
    save(TEXT, "a.txt")
    with pytest.raises(InputError, match="a.ann, line 3: this is not a line of brat"):
        read(BRAT + "R1\tvisits Arg1:T1\n", "a.ann")


def test_a_table_joins_the_rows_of_a_text_wherever_they_are(read, save, ledger):
    table = (
        "sentence,relation,head,head_type,head_offset,tail,tail_type,tail_offset\n"
        f"{TEXT},visits,Paris Hilton,PER,0,Paris,LOC,21.0\n"
        "Nothing here,,,,,,,\n"
        "Ann met Bob,NA,Ann,,,Bob,,\n"
        f"{TEXT},likes,Paris Hilton,PER,0,Paris,LOC,21\n"
    )
    others = [Record("Nothing here"), Record("Ann met Bob")]
    assert read(table, "a.csv") == [Record(TEXT, (PLACED, Triple(HILTON, "likes", PARIS))), *others]
    assert outcomes(ledger) == ["skipped"]
    assert list(stream_texts([save(table, "a.csv")])) == [Record(TEXT), *others]
