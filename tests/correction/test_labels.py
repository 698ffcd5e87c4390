from hypothesis import given, settings
from hypothesis import strategies as st

from avalign.correction.labels import Action, labels_for


def actions(raw, clean):
    return "".join(label.action.name[0] for label in labels_for(raw.split(), clean.split()))


def test_the_later_copy_of_an_overlap_goes_in_one_piece():
    assert actions("a b c d b c d e", "a b c d e") == "KKKKDDDK"
    assert actions("art of prin t of printing", "art of printing") == "KKDDDK"


def test_each_kind_of_edit_is_told_apart():
    assert actions("inthe gar den don t sea", "in the garden don't see") == "SJKJKR"


def test_a_missing_word_belongs_to_the_word_after_it():
    labels = labels_for(["she", "going", "home"], ["she", "is", "going", "home"])
    assert [label.missing for label in labels] == [None, 1, None]


WORDS = st.lists(st.sampled_from(["a", "b", "ab", "c", "ca"]), min_size=1, max_size=8)


@settings(max_examples=200, derandomize=True, deadline=None)
@given(WORDS, WORDS)
def test_labels_mean_what_they_say(raw, clean):
    labels = labels_for(raw, clean)
    used = [n for label in labels for n in label.clean]
    assert used == sorted(set(used))
    for n, label in enumerate(labels):
        becomes = [clean[at] for at in label.clean]
        if n and labels[n - 1].action == Action.JOIN:
            assert [raw[n - 1] + raw[n]] == [clean[at] for at in labels[n - 1].clean]
        elif label.action in (Action.KEEP, Action.SPLIT):
            assert "".join(becomes) == raw[n]
        elif label.action == Action.DELETE:
            assert not becomes
    if raw == clean:
        assert all(label.action == Action.KEEP and label.missing is None for label in labels)
