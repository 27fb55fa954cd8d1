"""Times the parser of each kind of document, on one core.

python benchmarks/parsing.py FILE|FOLDER ...
"""

import sys
import time
from collections import defaultdict
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "common"))

from triplekit.data.documents.loading import load_documents
from triplekit.data.documents.parsing import Document, parse
from triplekit.data.texts import find_files
from triplekit.records import Record

SECONDS = 2  # For each kind.


def main() -> None:
    by_suffix = defaultdict(list)
    for file in find_files(sys.argv[1:]):
        if file.is_document:
            for document in load_documents(file.path, file.root):
                if isinstance(document, Document):
                    by_suffix[document.suffix].append(document)
    for suffix, documents in sorted(by_suffix.items()):
        list(parse(documents[0]))  # Imports the parser.
        count = 0
        characters = 0
        started = time.process_time()
        while (seconds := time.process_time() - started) < SECONDS:
            for document in documents:
                records = [each for each in parse(document) if isinstance(each, Record)]
                count += 1
                characters += sum(len(record.text) for record in records)
        rates = f"{count / seconds:,.0f} documents and {characters / seconds:,.0f} characters"
        print(f"{suffix}: {rates} a second")


if __name__ == "__main__":
    main()
