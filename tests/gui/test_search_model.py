"""The Search workspace's states, with no window. Texts stand in for queries and rankings."""

import pytest

from lookalike_gui.search.model import SearchModel, SearchPhase


@pytest.fixture
def runs():
    return []


@pytest.fixture
def model(runs):
    return SearchModel(runs.append)


def test_a_query_is_searched_improved_and_answered(model):
    model.ask("q")
    assert (model.phase, model.ranking) == (SearchPhase.SEARCHING, None)
    assert [model.receive("rough"), model.receive("fine")] == [True, False]
    model.end(SearchPhase.ANSWERED)
    assert (model.phase, model.ranking, model.answered) == (SearchPhase.ANSWERED, "fine", "q")
    model.ask(None)
    assert (model.phase, model.ranking) == (SearchPhase.BROWSING, None)


def test_while_a_box_moves_each_search_answers_once_and_only_the_latest_waits(model, runs):
    model.ask("a")
    model.adjust("b")
    model.adjust("c")
    assert runs == ["a"]
    model.receive("for a")
    assert (runs, model.answered, model.phase) == (["a", "c"], "a", SearchPhase.SEARCHING)


def test_a_changed_collection_waits_for_the_answer_and_keeps_the_place(model, runs):
    model.ask("a")
    model.refresh("a")
    assert [model.receive("old"), model.receive("new")] == [True, False]
    assert runs == ["a", "a"]


@pytest.mark.parametrize(
    ("end", "phase"),
    [(SearchPhase.STOPPED, SearchPhase.STOPPED), (SearchPhase.FAILED, SearchPhase.SEARCHING)],
)
def test_stopping_drops_what_waits_but_a_failure_does_not(model, end, phase):
    model.ask("a")
    model.adjust("b")
    model.end(end)
    assert (model.phase, model.ranking) == (phase, None)
