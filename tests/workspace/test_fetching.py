import pytest


@pytest.mark.parametrize(
    ("name", "splits"),
    [
        ("convabuse", {"train": 4185}),
        ("germeval", {"train": 5009, "test": 3532}),
        ("hatecheck-mandarin", {"test": 3378}),
        ("hatemojicheck", {"test": 3930}),  # whose test.csv has a namesake in another corpus
    ],
)
def test_a_corpus_is_found_in_a_folder_of_corpora(workspace, real_data, name, splits):
    result = workspace.fetch(name, source=real_data)
    assert result["splits"] == splits
    assert not any("differs" in warning for warning in result["warnings"])
