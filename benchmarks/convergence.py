"""How often integrated gradients converge on the shipped HatEval models, against Captum's default of 50 steps."""

import time

from captum.attr import IntegratedGradients

from benchmarks.common import publish, workspace_with
from hateviz.explain.attributions import CONVERGED
from hateviz.explain.gradients import ForwardPass, integrated_gradients
from hateviz.explain.instance import Instance
from hateviz.workspace.diagnostics import explanations
from hateviz.workspace.scope import open_scope
from hateviz.workspace.storage import Storage


def adaptive_error(instance: Instance) -> float:
    return integrated_gradients(instance).convergence_error or 0


def fixed_error(instance: Instance) -> float:
    forward = ForwardPass(instance)
    method = IntegratedGradients(lambda vectors: forward.log_odds(forward.run(vectors).logits))
    scores, delta = method.attribute(forward.trace.vectors, forward.trace.baseline, return_convergence_delta=True)
    return float(delta.abs()) / max(abs(float(scores.sum() - delta)), 1e-4)


def measure(storage: Storage, run: str) -> list[str]:
    scope = open_scope(storage, run=run, split="dev")
    instances = [explanations.instance(scope, text) for text in storage.texts(scope.data, scope.rows[::5])]
    for instance in instances:
        _ = instance.target  # predicted before the clock starts
    shares, seconds = [], []
    for error in (fixed_error, adaptive_error):
        start = time.process_time()
        shares.append(f"{sum(error(instance) < CONVERGED for instance in instances)} of {len(instances)}")
        seconds.append(time.process_time() - start)
    return [f"`{run}`", *shares, f"{seconds[1] / seconds[0]:.2f}x"]


if __name__ == "__main__":
    with workspace_with("hateval", shipped_runs=True) as workspace:
        rows = [measure(Storage(workspace.path), f"hateval-{recipe}") for recipe in ("attention-lstm", "capsule")]
    publish("convergence", ["Run", "Converged in 50 steps", "Converged adaptively", "CPU time, against 50 steps"], rows)
