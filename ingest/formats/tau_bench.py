"""tau-bench and tau2 result files. Their tasks and reward checks hold the expected actions, so they are never read."""

from collections.abc import Iterator

from ingest import messages
from ingest.building import RunBuilder
from ingest.formats.conversation import add_entries, decode_entries
from ingest.formats.protocol import RecordFormat, each_alone
from ingest.formats.run_fields import run_from_fields
from ingest.items import Item
from ingest.trajectory import MAIN_THREAD, Run
from ingest.values import Json, as_dict, as_float, as_name, as_text, dig, milliseconds, reward_outcome


def read(record: Json) -> Iterator[Run]:
    builder = _builder(record, "tau-bench")
    add_entries(builder, decode_entries(record["traj"]))
    yield builder.finish()


def read_tau2(record: Json) -> Iterator[Item]:
    info = as_dict(record.get("info"))
    simulations = record.get("simulations", [record])
    return each_alone("simulation", simulations, lambda simulation: _simulation(simulation, info))


def _simulation(record: Json, info: Json) -> Run:
    builder, environment = _builder(record, "tau2"), as_dict(info.get("environment_info"))
    run = builder.run
    run.family = as_name(environment.get("domain_name"))
    run.outcome = reward_outcome(dig(record, "reward_info", "reward"))
    run.cost_usd, run.latency_ms = as_float(record.get("agent_cost")), milliseconds(record.get("duration"))
    if policy := as_text(record.get("policy") or environment.get("policy")):
        run.system_prompts[MAIN_THREAD] = policy
    builder.model = as_name(dig(info, "agent_info", "llm"))
    if tools := as_dict(environment.get("tool_defs")):
        definitions = [
            {"name": name, "description": dig(tool, "doc"), "parameters": dig(tool, "params")}
            for name, tool in tools.items()
        ]
        builder.offered = builder.toolset(messages.decode_tools(definitions))
    add_entries(builder, decode_entries(record.get("messages")))
    return builder.finish()


def _builder(record: Json, name: str) -> RunBuilder:
    builder = RunBuilder(run_from_fields(record, name))
    if trial := as_name(record.get("trial")):
        builder.run.labels["trial"] = trial
    return builder


FORMAT = RecordFormat(lambda record: "traj" in record, read)
TAU2 = RecordFormat(lambda record: "simulations" in record or {"reward_info", "messages"} <= record.keys(), read_tau2)
