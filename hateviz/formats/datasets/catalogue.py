"""The public data that `fetch` knows, pinned by commit and checksum."""

import hashlib
import shutil
from dataclasses import dataclass
from pathlib import Path

from hateviz.errors import HatevizError, unknown
from hateviz.naming import option
from hateviz.progress import Progress

HOST = "https://raw.githubusercontent.com"
_TWEETEVAL = "cardiffnlp/tweeteval/4fbd22cd78421f05b1ecdb4fc5725bc7a7bd8f66/datasets"


@dataclass(frozen=True)
class Entry:
    title: str
    credit: str
    folder: str
    sha256: dict[str, str]
    is_dataset: bool = True
    is_suite: bool = False


CATALOGUE = {
    "hateval": Entry(
        "HatEval, English task A: 12,970 tweets",
        "Labelled by Basile et al. (2019), packaged by Barbieri et al. (2020). "
        "Licensed CC BY-NC 4.0: no commercial use. Twitter's terms apply to the tweets.",
        f"{_TWEETEVAL}/hate",
        {
            "mapping.txt": "3fc75504ffae64ddc82e13afb5790af7798cd3167d7d35790abe78b39b991896",
            "test_labels.txt": "c14adca6b3627616a835c5ccea8a1cceb0235cd79417257f093eb0e16a69c62f",
            "test_text.txt": "bc4762876a8dd8baa55c3cd7b03108e3231a5d691e80b8b1ef97c5be31b9da9a",
            "train_labels.txt": "4e8fde025a453a25c94632794254131dedeac4e57228ad64157c41571cc88f71",
            "train_text.txt": "6572bb3a42143128a5dfa99af8debeb0668e637c34b2d1e3140dac47316fe2c2",
            "val_labels.txt": "5092badf1a0e70036ea6264bcd0b78afc07d0f4a512fa6af34c2c4973600656b",
            "val_text.txt": "1ff78b1ed4c5ce43284b9eba32eb7d60c6d45d0d1b3b4d6df456ae01640764f1",
        },
    ),
    "olid": Entry(
        "OLID, level A: 14,100 tweets",
        "Labelled by Zampieri et al. (2019), packaged by Barbieri et al. (2020). OLID's and Twitter's terms apply.",
        f"{_TWEETEVAL}/offensive",
        {
            "mapping.txt": "3e427f483dd5d5be21ae85dcf224c36b3d024af27999939fa0d438d695801c50",
            "test_labels.txt": "41d05a7aa0b01f5dafab21b95adb4f979cb4226c046ff315702774d10dac1605",
            "test_text.txt": "25b08c3333c26190f1023961c4508ec9aab24d4722b1a3ea7a6040724c120547",
            "train_labels.txt": "c0b7d6ebdaa4ebcf6fc557ef1e775d92eda160218a0e3b1dd48eb8234dc892a6",
            "train_text.txt": "78a7a32e38b10af7d8970b008bf17f661c8d0a90dad145fa0fa6a944669650db",
            "val_labels.txt": "ed2deb776bd1c52fb8221fadd3360e32d9dfe46842d78053528126e46363a258",
            "val_text.txt": "816f36d180c35f15a5104838cb73856a0bef42043482fe738f3481b06242a55c",
        },
    ),
    "edos": Entry(
        "EDOS: 20,000 posts with three nested levels",
        "Labelled by Kirk et al. (2023). CC0.",
        "rewire-online/edos/b1f1fbcca9d42de0395432ada8fcfb5c35f68c77/data",
        {
            "edos_labelled_aggregated.csv": "607bdbb766e1803a28f0eb8fc21c14b6b9dfa20039f726ba6767438584b47f9b",
        },
    ),
    "hatecheck": Entry(
        "HateCheck: 3,728 cases in 29 functional tests",
        "By R\u00f6ttger et al. (2021). CC BY 4.0.",
        "paul-rottger/hatecheck-data/d84302298ceeb34f4b0dde2d8a1f4932c2caa612",
        {"test_suite_cases.csv": "ecf0dc1e93fccc90b6f880e632b19e635c0f0a68b3157915a9e20b6938f121cf"},
        is_suite=True,
    ),
    "hatemojicheck": Entry(
        "HatemojiCheck: 3,930 emoji cases in 7 functional tests",
        "By Kirk et al. (2022). CC BY 4.0.",
        "HannahKirk/Hatemoji/a626f63216158748d072e581efc00267031f4404/HatemojiCheck",
        {"test.csv": "9aa6bf78370a87b56b7e117593e7c5e798a933083fe4cfd9bf1b26baf785a7da"},
        is_suite=True,
    ),
    "emoji2vec": Entry(
        "emoji2vec: 1,661 emoji vectors",
        "By Eisner et al. (2016). MIT licence.",
        "uclnlp/emoji2vec/3f91c339df13b2a511d9e3a9f73efa7b61c54707/pre-trained",
        {
            "emoji2vec.bin": "ca13da2b9a5329ee346d75f49a821e56c990373f637086a7e70cbc96c2fda11c",
        },
        is_dataset=False,
    ),
    "lexicon": Entry(
        "A lexicon of hateful n-grams",
        "By Davidson et al. (2017). MIT licence.",
        "t-davidson/hate-speech-and-offensive-language/cb50f7e9eb855a99abc51423bf40df0e26d6fe30/lexicons",
        {
            "refined_ngram_dict.csv": "5f98d05db99dd97e5264eb1824278cd92d40894f57ce793a20404274f629a1d9",
        },
        is_dataset=False,
    ),
}


def find_entry(name: str) -> Entry:
    if name not in CATALOGUE:
        raise unknown("download", name, CATALOGUE)
    return CATALOGUE[name]


def is_published_file(entry: Entry, path: Path) -> bool:
    return hashlib.sha256(path.read_bytes()).hexdigest() == entry.sha256[path.name]


def copy_files(entry: Entry, source: Path, target: Path) -> None:
    for name in entry.sha256:
        if not (source / name).is_file():
            raise HatevizError(f"{source} has no {name}. Give {option('source')} the folder that holds it directly.")
        shutil.copyfile(source / name, target / name)


def download_files(entry: Entry, host: str, target: Path, progress: Progress) -> None:
    import pooch

    pooch.get_logger().setLevel("WARNING")
    for index, (name, checksum) in enumerate(entry.sha256.items()):
        progress(index / len(entry.sha256), f"Downloading {name}")
        address = f"{host.rstrip('/')}/{entry.folder}/{name}"
        try:
            pooch.retrieve(address, f"sha256:{checksum}", name, target, downloader=pooch.HTTPDownloader(timeout=30))
        except (OSError, ValueError) as error:
            response = getattr(error, "response", None)
            if response is not None:
                cause = f"the server answered {response.status_code}"
            else:
                cause = "there is no connection" if isinstance(error, OSError) else "it does not match its checksum"
            raise HatevizError(
                f"Could not download {address}: {cause}.\n"
                f"Try again, or put the files in a folder and give {option('source')}."
            ) from error
