"""Submits a form for each row of a CSV file with a Name column: fill_forms.py URL ROWS RESULTS"""

import sys

from glovebox import Glovebox

url, rows, results = sys.argv[1:]

with Glovebox() as glovebox:
    glovebox.tasks.put(
        "sign-up",
        {
            "parameters": {
                "type": "object",
                "properties": {"name": {"type": "string"}},
                "required": ["name"],
            },
            # This intent is literal, so it needs no model. A looser one asks it for the first row only.
            "steps": [{"intent": "fill Name with ${name} and click Submit", "url": url}],
            "rows_per_session": 100,
        },
    )
    batch = glovebox.batches.start("sign-up", rows, concurrency=2)
    batch = glovebox.batches.wait(batch.batch_id)
    glovebox.batches.download(batch.batch_id, results)
    for run in glovebox.batches.results(batch.batch_id):
        if run.error:
            print(f"Row {run.row}: {run.error.message}")

print(f"{batch.counts.completed} of {batch.counts.total} rows are done.")
sys.exit(batch.status != "completed")
