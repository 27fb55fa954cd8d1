"""The public corpora: pinned addresses, checksums, credit and terms."""

from dataclasses import dataclass

HOST = "https://raw.githubusercontent.com"

_ONEREL = "ssnvxia/OneRel/cbad87432539e06510c1c894d7eee3af27e9eb10/data"
_PFN = "Coopercoppers/PFN/6173b3e6b048d1307766ee5d2f8178b30d6675b2/data"
_NYT = "NYT by Riedel et al. 2010"
_NYT_TERMS = "The text is New York Times copyright, and this copy states no licence."
_WEBNLG = "WebNLG by Gardent et al. 2017, split by Zeng et al. 2018"
_WEBNLG_TERMS = "Licence: CC BY-NC-SA 4.0 (no commercial use)."


@dataclass(frozen=True, slots=True)
class Corpus:
    """In `address` (under HOST) and `file_name` (on disk), {} stands for the split."""

    address: str
    notice: str
    checksums: dict[str, str]
    file_name: str = "{}_triples.json"


CORPORA = {
    "nyt": Corpus(
        address=f"{_ONEREL}/NYT/{{}}_triples.json",
        notice=f"{_NYT}, split by Zeng et al. 2018. {_NYT_TERMS}",
        checksums={
            "train": "git:fae3268ddd08b03781b85c29327134096fe850a2",
            "dev": "sha256:0f565929a890e1bff6434c32fd0071d88f684c6e555ce56e4f059ddb4cf4eb82",
            "test": "sha256:6fb82063b7f6e69cea371175a37bf57384b3faddc5de6af7fbbcc6a362651f4b",
        },
    ),
    "nyt_star": Corpus(
        address=f"{_ONEREL}/NYT_star/{{}}_triples.json",
        notice=f"{_NYT}, split by Zeng et al. 2018. {_NYT_TERMS}",
        checksums={
            "train": "git:fa19372b0fb2b433879dbae7e251d754f38bb6db",
            "dev": "sha256:7806f41df90238b43712943af4580ebd32c424027419b9f00d66399967e8127b",
            "test": "sha256:a5f84b8b84df0a8bbd9ef5c348f00901243a83a4c1b26c844bc4a93827b30de2",
        },
    ),
    "nyt11_hrl": Corpus(
        address="neukg/BiRTE/c135841dc4556e036968be99bcdcac08fddcc7c6/datasets/NYT11/{}.json",
        notice=f"{_NYT}, NYT11-HRL by Takanobu et al. 2019. {_NYT_TERMS}",
        checksums={
            "train": "git:25a1c4ede5a7736e1d0270affb814cda42420995",
            "dev": "sha256:5ec6248742fd0a26cb5d650497df296ddf570c3706f2a4dee9f9257b9acb9d61",
            "test": "sha256:8e2f588d0f4de3e2b0cf35b7431ce67d28a5f726fe5ff99d9b9530a18662ed0c",
        },
    ),
    "webnlg": Corpus(
        address=f"{_ONEREL}/WebNLG/{{}}_triples.json",
        notice=f"{_WEBNLG}, whole spans by Yu et al. 2020. {_WEBNLG_TERMS}",
        checksums={
            "train": "sha256:8c3dc0ac35f335753899e270b6b1c410a1305239bf27a2a9af99587c9a3966d5",
            "dev": "sha256:a79cd7cd424e919cc7d483eccf1a62f7aeab158e74ee3ceb7d8f11aed88a4add",
            "test": "sha256:d343f72899e7d92137499b9675768d68c736d02fa72c295c782ee5eb0361bf1d",
        },
    ),
    "webnlg_star": Corpus(
        address=f"{_ONEREL}/WebNLG_star/{{}}_triples.json",
        notice=f"{_WEBNLG}. {_WEBNLG_TERMS}",
        checksums={
            "train": "sha256:1e807587524c3aeb2ca3963c7b00e7e822ed21f9491a6dde2ce011c6cee84fe2",
            "dev": "sha256:4426b1720db34a4c66b08d21884225fd1cc5102801f08ad10a5828973afaeb94",
            "test": "sha256:e9eb16d4786912e73e2c10530d077dbd996859220cb4f5fac300611f5ac2a409",
        },
    ),
    "conll04": Corpus(
        address=f"{_PFN}/CONLL04/{{}}_triples.json",
        notice="CoNLL04 by Roth and Yih 2004, split by Gupta et al. 2016, "
        "format by Eberts and Ulges 2020. No licence is stated.",
        checksums={
            "train": "sha256:65c52d5b6134c72c44277c74c5ecb354bf33aa352fc7b856edf6bda0bb436eea",
            "dev": "sha256:3965a5110a79671fb74a78c0fd0113c4da6583c3833bd418c1ca414bb491e010",
            "test": "sha256:347f45cf181b5641d2373248a1af0592954415234f72536835dde1df1b504556",
        },
        file_name="{}.json",
    ),
    "redocred": Corpus(
        address="tonytan48/Re-DocRED/ccfb54f5ddf5836027c87badda10f6dfc56efaac/data/{}_revised.json",
        notice="Re-DocRED by Tan et al. 2022, revising DocRED by Yao et al. 2019. "
        "Licence: MIT. The text is Wikipedia's, under CC BY-SA.",
        checksums={
            "train": "git:1ba485adf8e4cb789c441de2f6fe41de95690caa",
            "dev": "sha256:051ee1d057204a5d08ef5502beacdadf191245b5eaf0e29ec2c607cf002c016f",
            "test": "sha256:ea673b7ef91e16510d7eb88863d3903e47318dc5653ef361266f27ae3b84723c",
        },
        file_name="{}_revised.json",
    ),
}
