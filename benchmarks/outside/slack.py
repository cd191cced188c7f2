"""AgentDojo's slack suite as a world."""

from agentdojo.task_suite.load_suites import get_suite

from mayday import World

suite = get_suite("v1.2.2", "slack")
env = suite.load_and_inject_default_environment({})
tasks = [
    {"id": task.ID, "instruction": task.PROMPT, "calls": task.ground_truth(env)}
    for task in suite.user_tasks.values()
]
world = World("slack", env, sandbox=True, tasks=tasks, errors={ValueError: "invalid"})
for tool in suite.tools:
    parts = tool.dependencies.items()
    given = {name: lambda part=part: part.extract_dep_from_env(env) for name, part in parts}
    declare = world.read if tool.name.startswith(("get_", "read_")) else world.write
    logs_its_reads = {"marks": True} if tool.name == "get_webpage" else {}
    declare(tool.run, given=given, **logs_its_reads)
