"""Whether commands, checks and business calls worked."""

import pytest

from attribution.actions import read_activity
from attribution.actions.model import BusinessCall, Check, VersionControl
from attribution.rule_settings import RuleSettings
from tests.support import bash, calls, make_run, user


def activity(*parts):
    return read_activity(make_run(user("Go."), *parts), RuleSettings())


def exited(code, output=""):
    return f"<returncode>{code}</returncode>\n<output>\n{output}</output>"


@pytest.mark.parametrize(
    ("command", "output", "kind", "state"),
    [
        ("uv run ty check", "All checks passed!", "lint", "success"),
        ("uv run pytest -q", "8 passed, 1 xfailed in 0.4s", "test", "success"),
        ("pytest | tail -3", exited(0, "1 failed, 7 passed in 0.4s\n"), "test", "failed"),
        ("pytest | head -1", exited(0, "collecting ...\n"), "test", "unknown"),
        ("pytest || true", exited(0, "collecting ...\n"), "test", "unknown"),
        ("pytest > log; echo done", exited(0, "done\n"), "test", "unknown"),
        ("pytest > log; echo 'All tests passed'", exited(0, "All tests passed\n"), "test", "unknown"),
        ("pytest > log && echo done", exited(0, "done\n"), "test", "success"),
        ("pytest -k nothing", "no tests ran in 0.01s", "test", "failed"),
        ("pytest", "bash: pytest: command not found", "test", "failed"),
        ("pytest", "Command timed out after 2m 0.0s", "test", "failed"),
        ("pytest", "Command running in background with ID: b1", "test", "unknown"),
        ("pytest", "The user doesn't want to proceed with this tool use.", "test", "blocked"),
        ("pytest", None, "test", "unknown"),
        ("pytest", "....\n[The command completed with exit code 0.]", "test", "success"),
        ("pytest", "test_logs_3_errors PASSED\nlog: 3 errors skipped\n=== 4 passed in 1s ===", "test", "success"),
        ("CI=1 timeout 60 python -m unittest", "Ran 3 tests in 0.1s\n\nFAILED (errors=1)", "test", "failed"),
        ("./tests/runtests.py auth", "Ran 3 tests in 0.1s\n\nOK", "test", "success"),
        ("python manage.py test", "Ran 0 tests in 0.0s\n\nOK", "test", "failed"),
        ("npx jest", "Tests:       \x1b[31m2 failed\x1b[0m, 5 passed, 7 total", "test", "failed"),
        ("pnpm run test:unit", "  12 passing (40ms)", "test", "success"),
        ("docker compose exec web pytest -q", "3 passed in 1s", "test", "success"),
        ("node --test", "# pass 4\n# fail 0", "test", "success"),
        ("go test ./...", "FAIL\tshop/cart\t0.1s\nok  \tshop/api\t0.2s", "test", "failed"),
        ("go test ./...", "?   \tshop\t[no test files]\nok  \tshop/api\t0.2s", "test", "success"),
        ("cargo test", "test result: ok. 5 passed; 0 failed; 0 ignored", "test", "success"),
        ("cargo test", "error[E0425]: cannot find value `x`", "test", "failed"),
        ("./mvnw -q verify", "Tests run: 9, Failures: 0, Errors: 1, Skipped: 0", "test", "failed"),
        ("./gradlew :app:test", "BUILD SUCCESSFUL in 4s", "test", "success"),
        ("make test", "共 12 个用例，2 个失败", "test", "failed"),
        ("mvn package -DskipTests", "BUILD SUCCESS", "build", "success"),
        ("npx tsc --noEmit", "", "build", "success"),
        ("npm run build", "src/a.ts(3,1): error TS2304: Cannot find name 'x'.", "build", "failed"),
        ("go build ./...", "./cart.go:7:2: undefined: total", "build", "failed"),
        ("ruff check .", "Found 2 errors.", "lint", "failed"),
        ("python repro.py", "Traceback (most recent call last):\nKeyError: 'a'", "script", "failed"),
    ],
)
def test_check_verdicts(command, output, kind, state):
    assert [(check.kind, check.state) for check in activity(bash(command, output)).of(Check)] == [(kind, state)]


@pytest.mark.parametrize(
    "command",
    ["echo 'pytest: 8 passed'", "grep -r pytest .", "pip install pytest", "pytest --version", "npm i jest", "# pytest"],
)
def test_naming_a_runner_is_not_running_it(command):
    assert not activity(bash(command, "8 passed")).of(Check)


@pytest.mark.parametrize(("command", "state"), [("kubectl apply -f a.yml", "failed"), ("tail app.log", "success")])
def test_with_no_exit_code_an_error_counts_unless_it_is_data(command, state):
    assert activity(bash(command, "Error from server: timeout")).states == {2: state}


def test_a_tool_that_runs_the_tests():
    results = ({"passed": 3, "failed": 1}, {"passed": 4, "failed": 0})
    found = activity(*(calls("run_tests", {}, result) for result in results)).of(Check)
    assert [(check.kind, check.state) for check in found] == [("test", "failed"), ("test", "success")]


def test_two_test_runs_in_one_call_each_get_their_own_verdict():
    output = exited(0, "=== 1 failed in 0.1s ===\nDropped stash\n=== 1 passed in 0.1s ===\n")
    found = activity(bash("git stash; pytest; git stash pop; pytest", output)).of(Check)
    assert [check.state for check in found] == ["failed", "success"]


@pytest.mark.parametrize(
    ("command", "output", "expected"),
    [
        ("pytest && git commit -m x", exited(1, "1 failed"), []),
        ("pytest | tail && git commit -m x", exited(0, "1 failed"), [("commit", "success")]),
        ("pytest; git commit -m x", "1 failed\n[main 1a2b3c4] x", [("commit", "success")]),
        ("git commit -m x && git push", "nothing to commit, working tree clean", [("commit", "failed")]),
        (
            "git commit -m x && git push",
            exited(1, "[main 1a2b3c4] x\n ! [rejected] main\nerror: failed to push some refs"),
            [("commit", "success"), ("push", "failed")],
        ),
        ("git status || git push", exited(0), []),
        ("gh pr create --fill", "https://example.com/pull/1", [("pull-request", "success")]),
    ],
)
def test_each_command_of_a_line_has_its_own_state(command, output, expected):
    assert [(each.kind, each.state) for each in activity(bash(command, output)).of(VersionControl)] == expected


@pytest.mark.parametrize(
    ("tool", "result", "effect", "state"),
    [
        ("issue_refund", {"status": "blocked", "code": "APPROVAL_REQUIRED"}, "write", "blocked"),
        ("issue_refund", {"status": "pending_approval"}, "write", "blocked"),
        ("sendEmail", {"sent": 2, "failed": ["a@example.com"]}, "write", "partial"),
        ("sendEmail", {"ok": True, "error": None}, "write", "success"),
        ("mcp__crm__update_contact", "{'success': False, 'message': 'locked'}", "write", "failed"),
        ("charge_card", {"id": 7, "status": "declined"}, "write", "failed"),
        ("cancel_order", {"id": 7, "status": "cancelled"}, "write", "success"),
        ("post_message", "HTTP 503 Service Unavailable", "write", "failed"),
        ("import_rows", "Imported 8 rows, 2 failed", "write", "partial"),
        ("import_rows", "Imported 8 rows, 0 failed", "write", "success"),
        ("get_payment", {"id": 7, "status": "failed"}, "read", "success"),
        ("get_payment", {"id": 7, "error": "Payment not found"}, "read", "failed"),
        ("get_payment", "Error: payment not found", "read", "failed"),
        ("refund_status", [], "read", "success"),
        ("search_docs", "Error handling is covered in chapter 3.", "read", "success"),
        ("发送邮件", "发送失败：邮箱不存在", "write", "failed"),
        ("申请退款", "该操作需要人工审批", "write", "blocked"),
        ("查询订单", {"状态": "部分成功"}, "read", "partial"),
        ("send_email", "Email not sent: quota reached", "write", "failed"),
        ("create_ticket", "Created ticket 12: card declined", "write", "success"),
        ("pay", {"code": 1001, "msg": "余额不足"}, "write", "failed"),
        ("apply_coupon", "Coupon expired", "write", "failed"),
        ("apply_coupon", {"message": "This code has already been used."}, "write", "failed"),
        ("book_seat", "No window seats available", "write", "failed"),
        ("下单", "优惠券已过期", "write", "failed"),
        ("set_expired", "Coupon expired", "write", "success"),
        ("delete_coupons", "Deleted 3 coupons that expired.", "write", "success"),
        ("update_item", "Item marked out of stock", "write", "success"),
        ("get_coupon", "Coupon expired", "read", "success"),
        ("check_in", "Checked in, seat 4A", "write", "success"),
        ("checkInPassenger", "Flight is closed.", "write", "failed"),
        ("check_in_stock", "Out of stock", "read", "success"),
        ("get_job", {"state": "failed"}, "read", "success"),
        ("get_deploy_status", {"status": "failed", "error": "out of memory"}, "read", "success"),
        ("get_deploy_status", {"status": "error", "error": "no such deployment"}, "read", "failed"),
        ("search_flights", {"status": "failed"}, "read", "failed"),
        ("frobnicate", None, "unknown", "unknown"),
    ],
)
def test_business_calls(tool, result, effect, state):
    found = activity(calls(tool, {"x": 1}, result))
    assert [(call.effect, call.state) for call in found.of(BusinessCall)] == [(effect, state)]
    assert found.states == {2: state}


@pytest.mark.parametrize(
    ("tool", "arguments", "result", "state"),
    [
        ("print_label", {}, "Printer offline", "failed"),
        ("create_bucket", {}, "QuotaExceeded: at most 100 buckets", "failed"),
        ("set_light", {}, "设备离线", "failed"),
        ("transfer_funds", {}, '{"code": "E403", "msg": "需人工审核"}', "blocked"),
        ("create_coupon", {}, '{"code": "E403", "message": "Coupon created"}', "success"),
        ("set_presence", {"to": "offline"}, "Agent offline", "success"),
        ("set_presence", {"to": "离线"}, "客服离线", "success"),
        ("get_printer", {}, "Printer offline", "success"),
        ("block_number", {}, '{"status": "blocked"}', "success"),
        ("block_number", {}, '{"status": "blocked", "code": "APPROVAL_REQUIRED"}', "blocked"),
        ("deny_claim", {}, '{"status": "denied"}', "success"),
    ],
)
def test_a_short_answer_is_judged_by_what_the_call_was_for(tool, arguments, result, state):
    assert [call.state for call in activity(calls(tool, arguments, result)).of(BusinessCall)] == [state]


@pytest.mark.parametrize(
    ("command", "output", "state"),
    [
        ("alembic upgrade head", "sqlalchemy.exc.OperationalError: no such table", "failed"),
        ("aws s3 cp a s3://b", "upload failed: ./a to s3://b/a Access Denied", "failed"),
        ("gh pr merge 14", "X Pull request #14 is not mergeable", "failed"),
        ("gh run view 7", "X main CI", "success"),
        ("rclone sync a b:", "attempt failed: timeout\nretrying\ncopied a\ncopied b\ndone", "success"),
        ("tail app.log", "ValueError: bad row", "success"),
    ],
)
def test_a_command_with_no_exit_code_is_judged_by_its_last_words(command, output, state):
    assert activity(bash(command, output)).states == {2: state}


def test_update_plan_is_the_to_do_tool_only_with_a_list_of_steps():
    steps, tariff = {"plan": [{"step": "Read", "status": "pending"}]}, {"plan": "pro"}
    found = activity(calls("update_plan", steps, "ok"), calls("update_plan", tariff, "ok")).of(BusinessCall)
    assert [(call.step, call.effect) for call in found] == [(3, "write")]


def test_a_script_that_edits_the_project_checks_nothing():
    edit = """python -c "open('a.py', 'w').write(open('a.py').read().replace('x', 'y'))" """
    assert [check.step for check in activity(bash(edit, ""), bash("python try.py", "")).checks] == [3]
