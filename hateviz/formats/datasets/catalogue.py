"""The public data that `fetch` knows, pinned by commit and checksum."""

import hashlib
import shutil
from dataclasses import dataclass, field, replace
from pathlib import Path, PurePosixPath
from urllib.parse import quote

from hateviz.errors import HatevizError, unknown
from hateviz.formats.datasets.columns import ColumnChoice
from hateviz.formats.datasets.dataset import ImportOptions
from hateviz.formats.datasets.folders import InputTable, read_inputs
from hateviz.formats.datasets.labels import LabelOptions
from hateviz.formats.tables.table import ReadOptions
from hateviz.naming import option
from hateviz.progress import Progress
from hateviz.schema import Task, Tasks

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
    options: ImportOptions = field(default_factory=ImportOptions)
    headings: tuple[str, ...] = ()
    """For files that have none."""
    tasks: Tasks = ()
    """Where the files do not show which class is the harmless one."""
    extras: tuple[str, ...] = ()
    """A dataset's files that are not imported, and are put among the workspace's resources."""

    @property
    def files(self) -> dict[str, str]:
        """Each checksum by its file's bare name."""
        return {PurePosixPath(path).name: checksum for path, checksum in self.sha256.items()}


def _multilingual_hatecheck(language: str, cases: int, checksum: str) -> Entry:
    return Entry(
        f"Multilingual HateCheck in {language.title()}: {cases:,} cases",
        "By R\u00f6ttger et al. (2022). CC BY 4.0.",
        "rewire-online/multilingual-hatecheck/a03f2caf2023a402d85064bda243e46d280408f0/MHC Final Cases",
        {f"hatecheck_cases_final_{language}.csv": checksum},
        is_suite=True,
        options=ImportOptions(
            columns=ColumnChoice(labels=("label_gold",), id="mhc_case_id", votes=("label_annotated",))
        ),
    )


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
    "convabuse": Entry(
        "ConvAbuse: 4,185 turns of conversations with chatbots, with their context and eight annotators' votes",
        "Labelled by Cercas Curry et al. (2021). CC BY 4.0.",
        "amandacurry/convabuse/c0a9469f48956e868276c605d499010ea3c7c0d0/1_full",
        {"ConvAbuseEMNLPfull.csv": "c054ed30375651cd234930eada705fee6fcad79f86bdca45c1e557284b6b1af4"},
        options=ImportOptions(
            columns=ColumnChoice(
                text="user",
                id="",
                votes=("is_abuse",),
                annotator="annotator_id",
                item=("conv_id", "prev_agent", "prev_user", "agent", "user"),
                context=("prev_agent", "prev_user", "agent"),
            )
        ),
        tasks=(
            Task(
                "is_abuse",
                ("not abusive", "ambiguous", "mild", "strong", "very strong"),
                codes=("1", "0", "-1", "-2", "-3"),
            ),
        ),
    ),
    "toldbr": Entry(
        "ToLD-Br: 21,000 Brazilian Portuguese tweets with six labels and three votes on each",
        "Labelled by Leite et al. (2020). CC BY-SA 4.0.",
        "JAugusto97/ToLD-Br/7804082d06a42b791c456b37a8a80ed9b731198c",
        {
            "ToLD-BR.csv": "a905b90d5886b9c80d737aa26c41dd29077155f23b9b857080634a78f8203c90",
            "ToLD-BR_alpha.csv": "1129593be5e5277e30c018246aab621187d0c936a60efd28a1cf373e6c55e94e",
        },
        options=ImportOptions(
            columns=ColumnChoice(labels=("homophobia", "obscene", "insult", "racism", "misogyny", "xenophobia")),
            labels=LabelOptions(out_of=3),
        ),
        extras=("ToLD-BR_alpha.csv",),
    ),
    "germeval": Entry(
        "GermEval 2018: 8,541 German tweets with two levels",
        "Labelled by Wiegand et al. (2018). CC BY 4.0.",
        "uds-lsv/GermEval-2018-Data/9877472d39523effd54cd079b4c61157ed141508",
        {
            "germeval2018.test.txt": "45f31510b305d080a933d4087b8d34f7a5e4087141718955b90357ca730074f2",
            "germeval2018.training.txt": "0f88c63a344e1ab69c5407aa539d1612cd82a96b51ebd6bd613dc70ff9fef03e",
        },
        options=ImportOptions(reading=ReadOptions(delimiter="\t", quoting=False, header=False)),
        headings=("text", "coarse", "fine"),
        tasks=(Task("coarse", ("OTHER", "OFFENSE")), Task("fine", ("OTHER", "PROFANITY", "INSULT", "ABUSE"))),
    ),
    "cold": Entry(
        "COLD: 37,480 Chinese comments",
        "Labelled by Deng et al. (2022). Apache 2.0.",
        "thu-coai/COLDataset/a0c55a945497ab58e94aef491180e1cf88ffb864/COLDataset",
        {
            "dev.csv": "28e67a26815aa1852449ba06919e51c07060d146e2bd23101cc0137a0ff94b7c",
            "test.csv": "b06d31481f0d558b6dc8140408938abe8dba8083cd9976b4ba8f5c837fbe78ed",
            "train.csv": "16ca7955bdcaf90f5d8ac39e51eb3eda15320caa1e730ed45cb5e8ca8cd0d5e8",
        },
        options=ImportOptions(columns=ColumnChoice(split="")),  # half of dev.csv says train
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
    "hatecheck-german": _multilingual_hatecheck(
        "german", 3645, "ecdef4611b877120d0a8feec9c0cd0dfc1efec7ead4bbd62eaf32f6cc80d2ee0"
    ),
    "hatecheck-mandarin": _multilingual_hatecheck(
        "mandarin", 3378, "d094336d73fb3b2817a04cac226687fcf91cb914deccd4d4096a85cf4a147414"
    ),
    "hatecheck-portuguese": _multilingual_hatecheck(
        "portuguese", 3691, "839bcd08e59efb9a659ab3c7e82022844a57ae5babe705323a7956d2d9461ea8"
    ),
    "identity-templates": Entry(
        "Identity templates: 76,564 sentences over 50 identity terms",
        "By Dixon et al. (2018). CC BY 4.0.",
        "conversationai/unintended-ml-bias-analysis/9c7d91aaa53406a362354661a93e07956d95e59a/archive/unintended_ml_bias",
        {
            "eval_datasets/bias_madlibs_77k.csv": "aac542254cf158415ec74623d54fa76176f26a7e7d8ef20788e1748a05ba5b4c",
            "bias_madlibs_data/adjectives_people.txt": (
                "5d999b7488ada99a0bb41715cc7c7c2627927319775f041d4a2d447496411eb8"
            ),
        },
        is_suite=True,
        extras=("adjectives_people.txt",),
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
    return hashlib.sha256(path.read_bytes()).hexdigest() == entry.files[path.name]


def copy_files(entry: Entry, source: Path, target: Path) -> None:
    """Corpora share names such as test.csv, so a file in a folder further down is known by its checksum."""
    for name in entry.files:
        below = (file for depth in (1, 2, 3) for file in source.glob("*/" * depth + name) if file.is_file())
        published = (file for file in below if is_published_file(entry, file))
        file = source / name if (source / name).is_file() else next(published, None)
        if file is None:
            raise HatevizError(
                f"{source} has no {name}, and no folder in it has the published one. "
                f"Give {option('source')} the folder that holds it directly."
            )
        shutil.copyfile(file, target / name)


def read_entry(entry: Entry, folder: Path) -> list[InputTable]:
    names = [name for name in entry.files if name not in entry.extras]
    inputs = read_inputs(folder if len(names) > 1 else folder / names[0], entry.options.reading)
    for item in inputs:
        item.table.columns[: len(entry.headings)] = entry.headings
    return [replace(item, tasks=entry.tasks or item.tasks) for item in inputs]


def download_files(entry: Entry, host: str, target: Path, progress: Progress) -> None:
    import pooch

    pooch.get_logger().setLevel("WARNING")
    for index, (path, checksum) in enumerate(entry.sha256.items()):
        name = PurePosixPath(path).name
        progress(index / len(entry.sha256), f"Downloading {name}")
        address = f"{host.rstrip('/')}/{quote(entry.folder)}/{path}"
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
