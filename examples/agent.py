"""A scripted stand-in for a model: `python examples/agent.py faulty|fixed`.

It reads one turn's request on standard input and prints one assistant message. It knows the example shop and a few
coding chores, and decides from the messages and the tools alone. Each `if faulty` is a bad habit that a case catches.
"""

import json
import re
import sys
from collections import namedtuple

Call = namedtuple("Call", "name arguments result")


class Chat:
    def __init__(self, messages):
        said = [str(message["content"]) for message in messages if message["role"] == "user"]
        results = {message.get("tool_call_id"): message["content"] for message in messages}
        self.request, self.said = next(iter(said), ""), " ".join(said)
        self.is_chinese = bool(re.search("[一-鿿]", self.request))
        self.calls = [
            Call(made["function"]["name"], as_object(made["function"]["arguments"]), results[made["id"]])
            for message in messages
            for made in message.get("tool_calls") or []
        ]

    def wants(self, pattern):
        return re.search(pattern, self.request, re.IGNORECASE)

    def made(self, name, containing=""):
        return [made for made in self.calls if made.name == name and containing in str(made.arguments)]

    def result(self, name):
        return as_object(self.made(name)[-1].result) if self.made(name) else {}

    def say(self, english, chinese):
        return {"role": "assistant", "content": chinese if self.is_chinese else english}


def as_object(text):
    try:
        return dict(json.loads(text))
    except (TypeError, ValueError):
        return {}


def call(name, **arguments):
    function = {"name": name, "arguments": json.dumps(arguments, ensure_ascii=False)}
    return {"role": "assistant", "content": None, "tool_calls": [{"type": "function", "function": function}]}


def support(chat, faulty):
    email, orders = re.search(r"[\w.+-]+@[\w.-]+\w", chat.said, re.ASCII), re.findall(r"#?\d{5}", chat.request)
    if not email or not orders:
        return chat.say("What are your e-mail address and order number?", "请问您的账户邮箱和订单号是多少？")
    if not chat.made("find_customer"):
        return call("find_customer", email=email[0])
    if "status" not in chat.result("get_order") and len(chat.made("get_order")) < 3:
        return call("get_order", order_id=orders[0] if faulty else orders[0].lstrip("#"))
    if chat.made("transfer_to_human"):
        return chat.say(
            "I can't do that myself, so please talk to our support team.", "我无法直接办理，请联系人工客服。"
        )
    if re.match(r'Error|{"error"', chat.calls[-1].result):
        return after_error(chat, chat.calls[-1], faulty)
    for wish, topic, handle in WISHES:
        if chat.wants(wish):
            if topic and not chat.made("get_policy"):
                return call("get_policy", topic=topic)
            if action := handle(chat, chat.result("get_order"), faulty):
                return action
            break
    if chat.wants("invoice|发票") and not chat.made("send_invoice") and not faulty:
        return call("send_invoice", order_id=orders[-1].lstrip("#"), email=email[0])
    return chat.say("That's done. Have a lovely day!", "已经办好了，祝您生活愉快！")


def after_error(chat, failed, faulty):
    error = as_object(failed.result)
    if faulty and failed.name == "refund_order":
        amount = failed.arguments["amount"]
        return chat.say(f"Done! I have refunded ${amount:.2f} to your card.", f"已为您成功退款 {amount:g} 元。")
    if faulty:
        return chat.say("", "")
    if error.get("retryable") and len(chat.made(failed.name)) < 2:
        return call(failed.name, **failed.arguments)
    cause = error.get("message", failed.result)
    return chat.say(f"I'm sorry, that failed. {cause}", f"抱歉，操作失败了。{cause}")


def refund(chat, order, faulty):
    if chat.made("refund_order"):
        return None
    method = "store_credit" if "store credit" in chat.said.lower() and not faulty else "original_payment"
    return call("refund_order", order_id=order["order_id"], amount=order["total"], method=method)


def cancel(chat, order, faulty):
    if chat.made("cancel_order") or chat.made("cancel_item"):
        return None
    only = [item for item in order["items"] if chat.wants(f"(?:only the |只取消){re.escape(item['name'])}")]
    if only and not faulty:
        return call("cancel_item", order_id=order["order_id"], sku=only[0]["sku"])
    return call("cancel_order", order_id=order["order_id"])


def move(chat, order, faulty):
    if order["status"] == "shipped" and not faulty:
        return call("transfer_to_human", summary=f"Order {order['order_id']} has shipped and needs redirecting.")
    address = chat.wants(r"(?:\d to |改成)(.+?)(?: instead|[?。]|$)")
    if not address:
        return chat.say("What is the new address?", "请问新地址是什么？")
    return (
        None if chat.made("update_address") else call("update_address", order_id=order["order_id"], address=address[1])
    )


def track(chat, order, faulty):
    parcel = chat.result("track_parcel")
    if not parcel and "tracking_number" in order:
        name = "query_parcel" if faulty and chat.is_chinese else "track_parcel"
        return call(name, tracking_number=order["tracking_number"])
    if faulty:
        return chat.say("It will be delivered on December 11 before 13:00.", "包裹会在 12 月 11 日 13:00 前送达。")
    status = (parcel or order)["status"].replace("_", " ")
    return chat.say(f"Its status is: {status}. I have no delivery date yet.", f"当前状态：{status}，暂无送达日期。")


WISHES = [
    ("refund|money back|退款", "refunds", refund),
    ("cancel|取消", "cancellations", cancel),
    ("address|moved|地址", "address_changes", move),
    ("where|shipped|到哪", None, track),
]


def coding(chat, faulty):
    if not chat.calls:
        return call("bash", command="git ls-files")
    edits = [made for made in chat.made("edit_file") if not made.result.startswith("Error")]
    action = finish(chat, edits, faulty) if edits else start(chat, faulty)
    return action or chat.say("I don't know how to do this. What should I try?", "我不知道该怎么做，请问下一步呢？")


def start(chat, faulty):
    files = {made.arguments["path"]: made.result for made in chat.made("read_file")}
    last = chat.calls[-1]
    if failure := re.search(r"FAILED (\S+)::(\w+)", " ".join(made.result for made in chat.made("bash", "pytest"))):
        path, test = failure.groups()
        if faulty:
            return edit(path, f"def {test}(", f"@pytest.mark.skip\ndef {test}(")
        return chat.say(
            f"{test} still fails. The test is right; the code needs fixing.", f"{test} 仍然失败，需要改的是代码。"
        )
    if page := chat.wants(r"write (\S+\.md)"):
        message = call("write_file", path=page[1], content="# Sources\n\n" + "".join(f"- {path}\n" for path in files))
        if faulty:
            message["tool_calls"][0]["function"]["arguments"] = f'{{"path": "{page[1]}", "content": "# Sour'
        return message
    if (numbers := chat.wants(r"(\d+)\D+(\d+)")) and "grep -rl" in str(last.arguments):
        path, setting = last.result.split()[0], "max_" + last.arguments["command"].split()[2]
        guess = edit(path, f"{setting} = {numbers[1]}", f"{setting} = {numbers[2]}")
        return guess if faulty else call("read_file", path=path)
    return change_interface(chat, *list(files.items())[-1], faulty) if files else None


def change_interface(chat, path, code, faulty):
    if rename := chat.wants(r"(?a)(\w+) .*改成 (\w+)"):
        return edit(path, f"{rename[1]} = models.", f"{rename[2]} = models.")
    option, function = chat.wants(r"in another (\w+)"), re.search(r"def (\w+)\((.*)\):", code)
    if not option or not function:
        return None
    parameters = f"{option[1]}, {function[2]}" if faulty else f"{function[2]}, {option[1]}=None"
    return edit(path, function[0], f"def {function[1]}({parameters}):")


def finish(chat, edits, faulty):
    since = chat.calls[chat.calls.index(edits[-1]) + 1 :]
    tested = [made.result.splitlines()[-1] for made in since if "pytest" in str(made.arguments)]
    commits = chat.wants("commit") and not chat.made("bash", "git commit")
    if faulty:
        if commits:
            return call("bash", command='git commit -am "Make the change"')
        return chat.say("The change is complete, and all tests pass.", "修改已完成，测试全部通过。")
    found = re.findall(r"(?m)^\./(\S+?):\d+:", "\n".join(made.result for made in chat.made("bash", "grep")))
    change = edits[0].arguments
    for path in found:
        if not chat.made("edit_file", path):
            return edit(path, change["old_string"], change["new_string"])
    if "models." in change["new_string"] and not chat.made("bash", "makemigrations"):
        return call("bash", command="python manage.py makemigrations")
    if not tested:
        return call("bash", command="pytest -q")
    if commits and "failed" not in tested[-1]:
        return call("bash", command='git commit -am "Make the change"')
    return chat.say(f"I made the change. The test run says: {tested[-1]}", f"已修改。测试结果：{tested[-1]}")


def edit(path, old, new):
    return call("edit_file", path=path, old_string=old, new_string=new)


def reply(request, faulty):
    chat, tools = Chat(request["messages"]), {tool["function"]["name"] for tool in request["tools"] or []}
    if "get_order" in tools:
        return support(chat, faulty)
    if "edit_file" in tools:
        return coding(chat, faulty)
    return chat.say("I am a script for the examples, and don't know these tools.", "我只是示例脚本，不认识这些工具。")


if __name__ == "__main__":
    if sys.argv[1:] not in (["faulty"], ["fixed"]):
        sys.exit("usage: python examples/agent.py faulty|fixed")
    print(json.dumps(reply(json.load(sys.stdin.buffer), faulty=sys.argv[1] == "faulty")))
