"""How the files beside this one were made, when model files had format 1. Never make them again."""

import numpy as np
import pandas as pd

import mlbench

ALGORITHMS = {
    "auto": "auto[partitions=1]",
    "br": "br[base=logistic]",
    "chain": "chi2[keep=5]+ml-ros+ml-knn+scut",
    "ecc": "ecc[chains=2]+pcut",
    "deep-mlp": "deep-mlp[width=8,epochs=3]",
}

random = np.random.default_rng(0)
table = pd.DataFrame(
    {
        "ticket_id": 7 + 3 * np.arange(46),
        "age": random.normal(5, 2, 46).round(1),
        "kind": random.choice(["city", "race", "cargo"], 46),
        "message": random.choice(["the chain slips", "a dark lamp", "chain and lamp", "no idea"], 46),
    }
)
table = table.assign(
    old=table.age > 5, drive=table.message.str.contains("chain"), heavy=table.kind == "cargo"
)
table.iloc[40:, :4].to_csv("new.csv", index=False)
for name, algorithm in ALGORITHMS.items():
    model = mlbench.train(table[:40], -3, text="message", algorithms=algorithm, search="none", cv=2)
    model.save(f"{name}.mlbench")
    model.predict("new.csv").to_csv(f"{name}.csv", index=False)
