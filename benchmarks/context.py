"""What context does to `linear` on ConvAbuse. Run: python -m benchmarks.context

A turn is abusive if most of its votes say mild or worse, and ties are left out. Each fifth of the conversations is
the test split once, so no conversation is on both sides.
"""

import pandas as pd
from sklearn.model_selection import GroupKFold

from benchmarks.common import workspace_with

CONTEXT = ["prev_agent", "prev_user", "agent"]


def main() -> None:
    with workspace_with("convabuse") as workspace:
        workspace.export("convabuse", path := workspace.path / "votes.csv")
        votes = pd.read_csv(path, keep_default_na=False)
        votes["share"] = votes[["is_abuse.-1", "is_abuse.-2", "is_abuse.-3"]].sum(axis=1)
        turns = votes.groupby(["conv_id", *CONTEXT, "user"]).share.mean().reset_index().query("share != 0.5")
        turns = turns.assign(abusive=(turns.share > 0.5).astype(int)).reset_index(drop=True)
        folds = []
        for fold, (_, test) in enumerate(
            GroupKFold(5, shuffle=True, random_state=0).split(turns, groups=turns.conv_id)
        ):
            rows = turns.assign(split="train")
            rows.loc[test, "split"] = "test"
            workspace.import_data(f"fold{fold}", rows, text="user", label="abusive", context=CONTEXT)
            scores = {}
            for name, with_context in {"alone": False, "context": True}.items():
                workspace.train(f"fold{fold}", name=f"{name}{fold}", with_context=with_context)
                result = workspace.evaluate(f"{name}{fold}", "test")
                scores |= {f"macro_f1 {name}": result["macro_f1"], f"pr_auc {name}": result["pr_auc"]}
            folds.append(scores | {"p": workspace.compare(f"alone{fold}", f"context{fold}", "test")["p"]})
    table = pd.DataFrame(folds)
    print(f"{len(turns):,} turns\n{table.round(3)}\n\nMeans:\n{table.drop(columns='p').mean().round(3).to_string()}")


if __name__ == "__main__":
    main()
