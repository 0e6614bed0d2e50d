"""Random sequences of what users do, through the public API, against a plain model of what should be there.

For a longer search: HATEVIZ_TEST_SEED=7 HATEVIZ_TEST_SEQUENCES=200 pytest tests/test_state_machine.py
"""

import os
import shutil
import tempfile
from collections import Counter
from copy import deepcopy
from dataclasses import dataclass, field
from functools import cache
from itertools import count
from pathlib import Path
from random import Random

import pandas as pd
import pytest
from hypothesis import Phase, seed, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule, run_state_machine_as_test
from sklearn import metrics

from hateviz import HatevizError, Workspace, load_model
from tests.support import posts, read_csv

TASKS = ("label", "kind", "topic")
TOPICS = ("food", "music", "sport", "travel")
NESTED_AWAY = "none"
"""What the files write for `kind`, where `label` is not rude."""

annotators = st.sampled_from(["ann", "bob", "cat"])
picks = st.integers(0, 11)
"""A place in whatever there is to choose from by then."""
few_rows = st.lists(st.integers(-3, 3), min_size=1, max_size=4)
"""The first and the last rows, so that people often answer the same ones."""
second_thoughts = st.sampled_from(["undo", "undo redo", "", "undo undo redo", "redo", "undo undo redo redo undo"])


@dataclass
class Action:
    answers: dict = field(default_factory=dict)
    """By row id, then by task."""
    merge: tuple | None = None
    annotator: str = ""
    stands: bool = True


@dataclass
class Run:
    learned_from: set = field(default_factory=set)
    fitted: set = field(default_factory=set)
    """The ids of those rows."""
    predictions: dict | None = None
    """For imported ones: the topic, by row id."""


@dataclass
class Model:
    """The manual's rules, and nothing of how hateviz stores things."""

    rows: dict = field(default_factory=dict)
    excluded: set = field(default_factory=set)
    log: list = field(default_factory=list)
    history: list = field(default_factory=list)
    """Each action when it was made, undone or redone."""
    merges: list = field(default_factory=list)
    runs: dict = field(default_factory=dict)
    appended: list = field(default_factory=list)
    """The ids of each appended file."""

    def splits(self):
        return dict(Counter(row["split"] for row in self.rows.values()))

    def today(self, name):
        for gone, target in self.merges:
            name = target if name == gone else name
        return name

    def topics(self):
        return [name for name in TOPICS if self.today(name) == name]

    def majority(self, row_id, task):
        """Each person's latest answer is a vote. With no votes, or equal ones, the imported label stands."""
        given = [(action.annotator, action.answers.get(row_id, {})) for action in self.log if action.stands]
        votes = {annotator: self.today(answer[task]) for annotator, answer in given if task in answer}
        leaders = Counter(votes.values()).most_common(2)
        if not leaders or (len(leaders) == 2 and leaders[0][1] == leaders[1][1]):
            return self.today(self.rows[row_id][task])
        return leaders[0][0]

    def labels(self, row_id):
        label, kind, topic = (self.majority(row_id, task) for task in TASKS)
        kind = {"rude": kind.replace(NESTED_AWAY, ""), "not-rude": NESTED_AWAY, "": ""}[label]
        return {"label": label, "kind": kind, "topic": topic}

    def everything(self):
        return {row_id: self.labels(row_id) for row_id in self.rows}

    def act(self, action):
        self.log.append(action)
        self.history.append(("made", action))

    def redoable(self, annotator):
        """The next comes last. A new action leaves nothing to redo."""
        stack = []
        for event, action in self.history:
            if action.annotator == annotator:
                stack = {"made": [], "undone": [*stack, action], "redone": stack[:-1]}[event]
        return stack

    def can_merge(self, gone, target):
        return gone != target and len(self.topics()) > 2

    def remove(self, ids):
        self.rows = {row_id: row for row_id, row in self.rows.items() if row_id not in ids}
        self.appended = [file for file in self.appended if file <= self.rows.keys()]
        self.excluded &= self.rows.keys()
        for action in self.log:
            action.answers = {row_id: answer for row_id, answer in action.answers.items() if row_id in self.rows}
        self.log = [action for action in self.log if action.answers or action.merge]
        self.history = [(event, action) for event, action in self.history if action.answers or action.merge]
        for run in self.runs.values():
            if run.predictions is not None:
                run.predictions = {row_id: p for row_id, p in run.predictions.items() if row_id in self.rows}


def file_of(sizes, topics, is_partly_labelled=False):
    frame = posts(sizes, seed=sizes[0][0])
    frame["id"] = frame.split + "-" + frame.id
    frame["topic"] = [topics[n % len(topics)] for n in range(len(frame))]
    frame["text"] += " " + frame.topic
    if is_partly_labelled:
        frame.loc[frame.index[-2:], list(TASKS)] = ""
    return frame.sample(frac=1, random_state=0) if len(sizes) > 1 else frame


@cache
def reference_score(pairs, classes):
    """A class that never occurs is skipped, except that a second one always counts."""
    truth, predicted = zip(*pairs, strict=True)
    confusion = metrics.confusion_matrix(truth, predicted, labels=classes).tolist()
    occurring = {*truth, *predicted}
    counted = [*occurring, *(name for name in classes if name not in occurring)][: max(2, len(occurring))]
    return confusion, metrics.f1_score(truth, predicted, labels=counted, average="macro", zero_division=0)


def pick(choices, place):
    return list(choices)[place % len(choices)]


class Machine(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.folder = Path(tempfile.mkdtemp())
        self.workspace, self.model, self.saved, self.runs_made = Workspace(self.folder / "first"), Model(), None, 0
        self.files = count()
        self.add(file_of([("train", 28), ("test", 12), ("spare", 4)], TOPICS))

    def teardown(self):
        self.workspace.close()
        shutil.rmtree(self.folder)

    def add(self, frame):
        self.workspace.import_data("d", frame, label=list(TASKS))
        self.model.rows |= {row["id"]: row for row in frame.to_dict("records")}

    def changes(self, do, change_the_model):
        """The operation must count exactly the rows that it gave another label."""
        before, result = self.model.everything(), do()
        change_the_model()
        assert result["changed"] == sum(before[key] != now for key, now in self.model.everything().items())

    @rule(split=st.sampled_from(["test", "later", "mistake"]), is_partly_labelled=st.booleans())
    def import_a_split(self, split, is_partly_labelled):
        frame = file_of([(split, 8)], self.model.topics(), is_partly_labelled)
        if split in self.model.splits():
            with pytest.raises(HatevizError, match="already has"):
                self.add(frame)
        else:
            self.add(frame)

    @rule(place=picks, is_partly_labelled=st.booleans(), undo=st.booleans())
    def append(self, place, is_partly_labelled, undo):
        split, model = pick(self.model.splits(), place), self.model
        frame = file_of([(split, 4)], model.topics(), is_partly_labelled)
        frame["id"] += f"+{next(self.files)}"
        frame["text"] += " " + frame.id
        result = self.workspace.append("d", frame, split=split)
        model.rows |= {row["id"]: row for row in frame.to_dict("records")}
        model.appended.append(set(frame.id))
        assert result["splits"] == model.splits()
        if undo:
            self.undo_append()

    @precondition(lambda self: self.model.appended)
    @rule()
    def undo_append(self):
        ids, result = self.model.appended[-1], self.workspace.undo_append("d")
        if any(ids & run.fitted for run in self.model.runs.values()):
            assert (result["removed"], result["excluded"]) == (0, len(ids))
            self.model.excluded = self.model.excluded | ids
        else:
            assert (result["removed"], result["excluded"]) == (len(ids), 0)
            self.model.remove(ids)

    @rule(
        who=st.lists(annotators, min_size=1, max_size=3),
        places=few_rows,
        tasks=st.sampled_from([("label",), ("kind",), ("topic",), ("label", "kind"), ("label", "topic")]),
        luck=st.integers(0, 99),
        then=second_thoughts,
    )
    def label(self, who, places, tasks, luck, then):
        random, ids = Random(luck), sorted({pick(self.model.rows, place) for place in places})
        classes = {"label": ["rude", "rude", "not-rude"], "kind": ["threat", "insult"], "topic": self.model.topics()}
        for annotator in who:
            self.answer(annotator, {key: {task: random.choice(classes[task]) for task in tasks} for key in ids})
        self.think_again(who[-1], then)

    def answer(self, annotator, answers):
        def send():
            return self.workspace.relabel("d", table, annotator=annotator)

        table = pd.DataFrame([{"id": row_id, **answer} for row_id, answer in answers.items()])
        for row_id, answer in answers.items():
            parent = answer.get("label", self.model.labels(row_id)["label"])
            if "kind" in answer and parent == "not-rude":
                with pytest.raises(HatevizError, match="cannot be"):
                    send()
                return
            if "kind" in answer and not parent:
                answer["label"] = "rude"
        self.changes(send, lambda: self.model.act(Action(answers, annotator=annotator)))

    @rule(annotator=annotators, gone=picks, into=picks, then=second_thoughts)
    def merge(self, annotator, gone, into, then):
        pair = pick(self.model.topics(), gone), pick(self.model.topics(), into + 1)
        if not self.model.can_merge(*pair):
            with pytest.raises(HatevizError, match="cannot be merged"):
                self.workspace.merge_classes("d", *pair, task="topic", annotator=annotator)
            return
        self.workspace.merge_classes("d", *pair, task="topic", annotator=annotator)
        self.model.act(Action(merge=pair, annotator=annotator))
        self.model.merges.append(pair)
        self.think_again(annotator, then)

    @rule(annotator=annotators, steps=second_thoughts)
    def think_again(self, annotator, steps):
        for step in steps.split():
            (self.undo if step == "undo" else self.redo)(annotator)

    def undo(self, annotator):
        standing = [action for action in self.model.log if action.annotator == annotator and action.stands]
        if standing and standing[-1].merge in (None, *self.model.merges[-1:]):
            self.turn(standing[-1])
            return
        with pytest.raises(HatevizError, match="last first" if standing else "nothing to undo"):
            self.workspace.undo("d", annotator=annotator)

    def redo(self, annotator):
        waiting = self.model.redoable(annotator)
        if waiting and (not waiting[-1].merge or self.model.can_merge(*map(self.model.today, waiting[-1].merge))):
            self.turn(waiting[-1])
            return
        with pytest.raises(HatevizError, match="cannot be merged" if waiting else "nothing to redo"):
            self.workspace.undo("d", annotator=annotator, redo=True)

    def turn(self, action):
        """Undo it, or redo it."""
        model, redo = self.model, not action.stands

        def change_the_model():
            action.stands = redo
            model.history.append(("redone" if redo else "undone", action))
            if action.merge and redo:
                action.merge = tuple(map(model.today, action.merge))
                model.merges.append(action.merge)
            elif action.merge:
                model.merges.pop()

        self.changes(lambda: self.workspace.undo("d", annotator=action.annotator, redo=redo), change_the_model)

    @rule(places=few_rows, undo=st.booleans())
    def exclude(self, places, undo):
        ids, before = {pick(self.model.rows, place) for place in places}, self.model.excluded
        self.model.excluded = before - ids if undo else before | ids
        assert self.workspace.exclude("d", sorted(ids), undo=undo)["changed"] == len(before ^ self.model.excluded)

    @rule(place=picks)
    def remove_a_split(self, place):
        split = pick(sizes := self.model.splits(), place)
        if split != "train":
            assert self.workspace.remove_split("d", split)["removed"] == sizes[split]
            self.model.remove({key for key, row in self.model.rows.items() if row["split"] == split})
        elif any(split in run.learned_from for run in self.model.runs.values()):
            with pytest.raises(HatevizError, match=r"learned from|no rows"):
                self.workspace.remove_split("d", split)

    def new_run(self, run):
        """Only the last two are kept, because each is scored after every step."""
        if len(self.model.runs) == 2:
            self.workspace.delete_run(oldest := next(iter(self.model.runs)))
            del self.model.runs[oldest]
        self.runs_made += 1
        self.model.runs[name := f"run-{self.runs_made}"] = run
        return name

    @rule(luck=st.integers(0, 5))
    def train_or_import_predictions(self, luck):
        if luck % 2:
            labelled = {key for key, labels in self.model.everything().items() if any(labels.values())}
            fitted = {key for key in labelled - self.model.excluded if self.model.rows[key]["split"] == "train"}
            self.workspace.train("d", name=self.new_run(Run({"train"}, fitted)))
            return
        random = Random(luck)
        predictions = {row_id: random.choice(self.model.topics()) for row_id in self.model.rows}
        table = pd.DataFrame({"id": list(predictions), "prediction": list(predictions.values())})
        self.workspace.import_predictions("d", table, name=self.new_run(Run(predictions=predictions)), task="topic")

    @rule()
    def export(self):
        self.workspace.export("d", self.folder / "out.csv")
        expected = [row | self.model.labels(row_id) for row_id, row in self.model.rows.items()]
        assert read_csv(self.folder / "out.csv") == expected
        texts = [row["text"] for row in expected]
        for name in [name for name, run in self.model.runs.items() if run.learned_from]:
            self.workspace.export_run(name, folder := tempfile.mkdtemp(dir=self.folder))
            exported, own = load_model(folder), self.workspace.model(name)
            assert exported.predict(texts)[list(TASKS)].equals(own.predict(texts)[list(TASKS)])

    @rule()
    def back_up_or_go_back_to_the_backup(self):
        if self.saved is None:
            self.workspace.backup(self.folder / "backup.zip")
            self.saved = deepcopy(self.model)
            return
        self.workspace.close()
        restored = Workspace.restore(self.folder / "backup.zip", tempfile.mkdtemp(dir=self.folder))
        self.workspace, self.model, self.saved = Workspace(restored["path"]), self.saved, None

    @invariant()
    def holds_what_the_model_does(self):
        listed, model = self.workspace.list(), self.model
        assert listed["datasets"][0]["splits"] == model.splits()
        assert sorted(listed["datasets"][0]["tasks"]["topic"]) == model.topics()
        assert [run["name"] for run in listed["runs"]] == list(model.runs)
        expected = [
            {"id": row_id, "split": row["split"], "text": row["text"], "excluded": row_id in model.excluded}
            | {task: "" if name == NESTED_AWAY else name for task, name in model.labels(row_id).items()}
            for row_id, row in model.rows.items()
        ]
        assert self.workspace.rows("d").fillna("")[list(expected[0])].to_dict("records") == expected

    @invariant()
    def scores_as_scikit_learn_does(self):
        labels = self.model.everything()
        for name, run in self.model.runs.items():
            for task in TASKS if run.predictions is None else ["topic"]:
                predicted = self.predictions(name, run, task)
                for split in self.model.splits().keys() - run.learned_from:
                    pairs = [
                        (labels[row_id][task], predicted[row_id])
                        for row_id, row in self.model.rows.items()
                        if row["split"] == split and row_id in predicted and row_id not in self.model.excluded
                    ]
                    self.check_score(name, split, task, [pair for pair in pairs if pair[0] not in ("", NESTED_AWAY)])

    def predictions(self, name, run, task):
        """The stored ones, which must be those that were imported or that the run's model gives."""
        rows = self.workspace.rows("d", run=name, task=task).dropna(subset="predicted")
        stored = dict(zip(rows.id, rows.predicted, strict=True))
        if run.predictions is not None:
            assert stored == {row_id: self.model.today(topic) for row_id, topic in run.predictions.items()}
        elif task == "topic":
            assert list(stored) == list(self.model.rows)
            unseen = rows[~rows.id.isin(run.fitted)]  # the others' are out of fold
            assert list(unseen.predicted) == list(self.workspace.model(name).predict(list(unseen.text))[task])
        return stored

    def check_score(self, run, split, task, pairs):
        if not pairs:
            with pytest.raises(HatevizError, match=r"has no|no row"):
                self.workspace.evaluate(run, split, task=task)
            return
        result = self.workspace.evaluate(run, split, task=task)
        confusion, macro_f1 = reference_score(tuple(pairs), tuple(result["classes"]))
        assert (result["n"], result["confusion"], result["macro_f1"]) == (
            len(pairs),
            confusion,
            pytest.approx(macro_f1),
        )
        assert result["ci"][0] - 1e-9 <= result["macro_f1"] <= result["ci"][1] + 1e-9


def test_any_sequence_of_actions_leaves_what_the_plain_model_has():
    sequences = int(os.environ.get("HATEVIZ_TEST_SEQUENCES", 7))
    run_state_machine_as_test(
        seed(int(os.environ.get("HATEVIZ_TEST_SEED", 0)))(Machine),
        settings=settings(max_examples=sequences, stateful_step_count=40, derandomize=False, phases=[Phase.generate]),
    )
