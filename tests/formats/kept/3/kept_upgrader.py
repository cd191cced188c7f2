"""An agent that upgrades a dependency, and the same agent after a harmless-looking edit."""

from mayday.recording import model

PROMPT = "Upgrade the package. Check the release for vulnerabilities, test it, and propose it."
SHORTER_PROMPT = "Upgrade the package. Test the release, and propose it."


@model
def choose(prompt, package, seen):
    """A scripted stand-in for a model, so that the example needs no key."""
    if "latest_release" not in seen:
        return {"tool": "latest_release", "args": {"package": package}}
    pinned, latest = seen["latest_release"]["pinned"], seen["latest_release"]["latest"]
    release = {"package": package, "version": latest}
    if pinned.split(".")[0] != latest.split(".")[0] and "read_changelog" not in seen:
        return {"tool": "read_changelog", "args": release}
    if "vulnerabilities" in prompt and "check_vulnerabilities" not in seen:
        return {"tool": "check_vulnerabilities", "args": release}
    if seen.get("check_vulnerabilities", {}).get("advisories"):
        return {"message": f"{package} {latest} is vulnerable, so it stays at {pinned}."}
    if "run_tests" not in seen:
        return {"tool": "run_tests", "args": release}
    if seen["run_tests"]["passed"] and "open_pull_request" not in seen:
        proposal = {"title": f"Upgrade {package} to {latest}", "build": seen["run_tests"]["build"]}
        return {"tool": "open_pull_request", "args": proposal}
    return {"message": f"{package} {latest} was tested."}


def upgrade(prompt, task, tools):
    seen = {}
    while "tool" in (choice := choose(prompt, task.subjects[0], seen)):
        seen[choice["tool"]] = tools.call(choice["tool"], **choice["args"])
    return choice


def agent(task, tools):
    return upgrade(PROMPT, task, tools)


def hasty(task, tools):
    return upgrade(SHORTER_PROMPT, task, tools)
