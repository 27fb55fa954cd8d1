from dataclasses import replace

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
PURE = {
    "sentences": [TEXT.split()[:3], TEXT.split()[3:]],
    "ner": [[[0, 1, "PER"]], [[4, 4, "LOC"]]],
    "relations": [[[0, 1, 4, 4, "visits"]], []],
}
DOCRED = {
    "sents": PURE["sentences"],
    "vertexSet": [
        [{"name": "Paris Hilton", "sent_id": 0, "pos": [0, 2], "type": "PER"}],
        [{"name": "Paris", "sent_id": 1, "pos": [1, 2], "type": "LOC"}],
    ],
    "labels": [{"h": 0, "t": 1, "r": "visits"}],
}
IDENTIFIED = Triple(replace(HILTON, id=0), "visits", replace(PARIS, id=1))
TYPES = [{"text": e.text, "type": e.type, "char_span": [e.start, e.end]} for e in (HILTON, PARIS)]
SAMPLES = {
    "records": (Record(TEXT, (PLACED,)).to_json(), PLACED),
    "records with entities": (
        Record(TEXT, (IDENTIFIED,), entities=(IDENTIFIED.subject,)).to_json(),
        IDENTIFIED,
    ),
    "records of strings": ({"text": TEXT, "triples": [SPO | {"relation": "visits"}]}, PLAIN),
    "casrel": ({"text": TEXT, "triple_list": [["Paris Hilton", "visits", "Paris"]]}, PLAIN),
    "tplinker": (TPLINKER | {"entity_list": TYPES}, PLACED),
    "spert": (SPERT, PLACED),
    "pure": (PURE, PLACED),
    "pure with clusters": (PURE | {"clusters": [[[0, 1]], [[4, 4]]]}, IDENTIFIED),
    "docred": (DOCRED, IDENTIFIED),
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
    "prodigy": (PRODIGY | {"spans": [{"start": 21, "end": 26, "label": "LOC"}]}, PLACED),
    "label studio": (task(annotation("visits")), PLACED),
    "older label studio": ({"data": {"text": TEXT}, "completions": [annotation("visits")]}, PLACED),
}


WITHOUT_ENTITIES = {"records", "records of strings", "casrel", "duie 1", "duie 2"}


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
    is_tokenized = name.startswith(("spert", "pure", "docred"))
    [record] = read([item], "export")
    assert replace(record, entities=()) == Record(TEXT, (triple,), is_tokenized=is_tokenized)
    listed = set() if name in WITHOUT_ENTITIES else {triple.subject, triple.object}
    assert set(record.entities) == listed
    assert not ledger.entries


@pytest.mark.parametrize("name", SAMPLES)
def test_no_label_reaches_the_texts_to_predict_on(name, read, save):
    item = SAMPLES[name][0] | {"partial": True}
    if "label studio" in name:
        item["data"] = item["data"] | {"partial": True}
    [record] = read([item])
    assert record.partial
    assert list(stream_texts([save([item])])) == [Record(TEXT, is_tokenized=record.is_tokenized)]


@pytest.mark.parametrize("name", SAMPLES)
def test_damage_anywhere_gives_a_message_or_sound_offsets(name, read, save):
    for item in damaged(SAMPLES[name][0]):
        try:
            records = read([item])
        except InputError as error:
            assert "data.jsonl, line 1" in str(error)
            records = []
        for record in records:
            for entity in record.mentions():
                assert entity.start is None or record.text[entity.start : entity.end] == entity.text
        assert len(list(stream_texts([save([{"text": "a"}, item])]))) == 2


def test_a_placeholder_type_is_no_type(read):
    [record] = read(
        [TPLINKER | {"entity_list": [entity | {"type": "DEFAULT"} for entity in TYPES]}]
    )
    assert record.triples[0].object == Entity("Paris", 21, 26)


def test_none_is_no_triple(read, ledger):
    mentions = [{"em1Text": "Paris", "em2Text": "Paris Hilton", "label": "None"}]
    [record] = read([SENT_TEXT | {"relationMentions": mentions}])
    assert record == Record(TEXT, entities=(TYPED.subject, TYPED.object))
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
        PURE | {"relations": [[[0, 1, 4, 9, "visits"]]]},
        DOCRED | {"labels": [{"h": 0, "t": 2, "r": "P17"}]},
    ],
)
def test_a_label_that_cannot_be_kept_is_lost_with_its_place(item, read, ledger):
    [record] = read([item])
    assert (record.text, record.triples, record.partial) == (TEXT, (), True)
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
    [record] = read([task(annotation("visits"), data=data)])
    assert (record.text, record.triples) == (TEXT, (PLACED,))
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
    record = Record(TEXT, (PLACED,), "news/a.txt", entities=(HILTON, PARIS))
    assert read_labelled(tmp_path, ledger) == [record]
    assert list(stream_texts([tmp_path])) == [Record(TEXT, id="news/a.txt")]
    assert (
        read_labelled(text, ledger)
        == read_labelled(annotations, ledger)
        == [replace(record, id=str(text))]
    )


def test_brat_equivalence_holds_for_every_ordered_pair(read, save):
    save(TEXT, "a.txt")
    [record] = read(f"{BRAT}T3\tPER 6 12\tHilton\n*\tAlias T1 T2 T3\n", "a.ann")
    assert len(set(record.triples)) == 6


def test_brat_events_and_discontinuous_spans_are_counted(read, save, ledger):
    save(TEXT, "a.txt")
    lines = "T3\tX 0 5;13 17\tParis flew\nR1\tr Arg1:T3 Arg2:T2\n"
    lines += "T4\tFly 13 17\tflew\nE1\tFly:T4 Who:T1 To:T2\n"
    assert read(BRAT + lines, "a.ann")[0].triples == ()
    assert [(entry.outcome, entry.place[-6:]) for entry in ledger.entries] == [
        ("lost", f"line {n}") for n in "466"
    ]


def test_a_brat_span_over_a_line_break_is_one_entity(read, save):
    save("Paris\nHilton flew to Paris .", "a.txt")
    [record] = read(BRAT.replace("0 12", "0 5;6 12") + "R1\tvisits Arg1:T1 Arg2:T2", "a.ann")
    assert record.triples[0].subject == Entity("Paris\nHilton", 0, 12, "PER")


def test_brat_annotations_need_their_text(read):
    with pytest.raises(InputError, match="need their text"):
        read(BRAT, "a.ann")


@pytest.mark.parametrize(
    ("line", "counted"),
    [
        ("R2\tvisits Arg1:T1", ("lost", "triple")),
        ("T3\tPER six 12\tHilton", ("lost", "entity")),
        ("Maybe check this", ("skipped", "text")),
    ],
)
def test_a_bad_brat_line_is_counted_and_the_rest_is_read(line, counted, read, save, ledger):
    save(TEXT, "a.txt")
    [record] = read(f"{BRAT}{line}\nR1\tvisits Arg1:T1 Arg2:T2\n", "a.ann")
    assert (record.triples, record.partial) == ((PLACED,), True)
    [entry] = ledger.entries
    assert (entry.outcome, entry.kind) == counted and entry.place.endswith("a.ann, line 3")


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


def test_an_entity_in_no_triple_that_cannot_be_found_is_counted(read, ledger):
    stray = {"id": 9, "start_offset": 90, "end_offset": 95, "label": "PER"}
    [record] = read([DOCCANO | {"text": TEXT, "entities": [*DOCCANO["entities"], stray]}])
    assert (record.triples, record.entities, record.partial) == ((PLACED,), (HILTON, PARIS), True)
    assert (ledger.count("lost", "entity"), ledger.count("lost", "triple")) == (1, 0)


def test_a_docred_fact_has_a_readable_name_and_lies_on_its_closest_mentions(read):
    def vertex(sentence, first, stop):
        return {"sent_id": sentence, "pos": [first, stop], "type": "X"}

    item = {
        "title": "Ida",
        "sents": [["Ida", "Holm", "sings", "."], ["Holm", "left", "Bergen", "."]],
        "vertexSet": [[vertex(0, 0, 2), vertex(1, 0, 1)], [vertex(1, 2, 3)]],
        "labels": [{"h": 0, "t": 1, "r": "P19"}],
    }
    [record] = read([item])
    holm, bergen = Entity("Holm", 17, 21, "X", 0), Entity("Bergen", 27, 33, "X", 1)
    assert (record.id, record.triples) == ("Ida", (Triple(holm, "place of birth", bergen),))
    assert record.entities == (Entity("Ida Holm", 0, 8, "X", 0), holm, bergen)


def test_a_document_whose_labels_are_withheld_is_partial(read):
    blind = [
        {key: value for key, value in item.items() if key not in ("labels", "relations")}
        for item in (DOCRED, PURE)
    ]
    assert [record.partial for record in read([*blind, DOCRED, PURE])] == [True, True, False, False]


def test_a_pure_cluster_may_hold_a_mention_that_is_no_named_entity(read):
    [record] = read([PURE | {"clusters": [[[0, 1], [2, 2]]]}])
    assert Entity("flew", 13, 17, None, 0) in record.entities


def test_label_studio_html_is_read_as_it_is_shown(read, ledger):
    def html_region(id, quote, start):
        offsets = {"start": start, "end": start + len(quote)}
        value = {"start": "/p[2]", "startOffset": 0, "globalOffsets": offsets, "text": quote}
        return {"id": id, "value": value | {"hypertextlabels": ["X"]}}

    results = [annotation("r")["result"][0], html_region("a", "A&B", 2), html_region("b", "Bo", 10)]
    html = "<h1>Bo</h1><p><b>A</b>&amp;B met<br>Bo</p>"
    [record] = read([task({"result": results}, data={"page": html})])
    assert record.text == "Bo\nA&B met\nBo"
    assert record.triples == (Triple(Entity("A&B", 3, 6, "X"), "r", Entity("Bo", 11, 13, "X")),)
    assert not ledger.entries


@pytest.mark.parametrize("link", ["https://example.org/a?id=7", "s3://bucket/notes"])
def test_label_studio_labels_on_a_link_are_refused_but_a_text_may_be_an_address(link, read):
    with pytest.raises(InputError, match="holds a link"):
        read([task(annotation("visits"), data={"text": link})])
    assert read([task({"result": []}, data={"text": link})]) == [Record(link)]


def test_the_time_of_an_annotation_decides_between_exports(save, ledger, tmp_path):
    save([task(annotation("new", updated_at="2024-02-01T00:00:00Z"), id=1)], "a.json")
    save([task(annotation("old", updated_at="2024-01-01T00:00:00Z"), id=1)], "b.json")
    [record] = read_labelled(tmp_path, ledger)
    assert record.triples[0].relation == "new"
