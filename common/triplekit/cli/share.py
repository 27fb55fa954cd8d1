"""`share`: writes a copy of a run that is fit to publish."""

import argparse


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("run", metavar="RUN", help="the folder that train --out wrote")
    parser.add_argument("--out", required=True, metavar="FOLDER", help="the folder to write")
    parser.add_argument("--overwrite", action="store_true", help="replace an earlier copy")


def run(arguments: argparse.Namespace) -> None:
    from triplekit.sharing.job import share

    print(share(arguments.run, arguments.out, overwrite=arguments.overwrite))
