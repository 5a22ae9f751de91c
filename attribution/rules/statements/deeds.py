"""The kinds of work that agents say they have done, with the words that replies and tools use for each."""

import msgspec

from attribution.rules.statements.naming import words


class Deed(msgspec.Struct, frozen=True):
    """The fields after the label are lists as `words` reads them."""

    name: str
    # What a summary calls it.
    label: str
    # Past participles, and Chinese verbs.
    verbs: str
    # Words in the name of a tool or command that does it.
    tools: str
    # Nouns that give a light verb this meaning: "your refund has been processed".
    nouns: str = ""
    # What, in another call's result, shows that it happened along the way.
    traces: str = ""
    # The verb is so general that many tools may be meant.
    is_broad: bool = False
    # It is named for a command that the run gave, as "tagged" is for `git tag`.
    is_command: bool = False


CHANGE = Deed(
    "change",
    "a change",
    "updated changed modified edited amended corrected adjusted switched renamed replaced upgraded downgraded moved set"
    " rescheduled rebooked extended renewed reset marked configured enabled disabled activated deactivated reactivated"
    " checked~in turned paused resumed restored patched fixed"
    " 更新 修改 更改 变更 改为 改成 改到 改好 改签 改期 调整 更正 升级 降级 切换 替换 重置 设置 设为 延长"
    " 续费 续订 开通 启用 开启"
    " 停用 禁用 激活 恢复 暂停 标记 修复 重命名",
    "update change modify edit amend adjust switch rename replace upgrade downgrade move set reschedule rebook extend"
    " renew reset mark configure enable disable activate deactivate reactivate pause resume restore patch put write",
    "change changes update upgrade 修改 变更",
    is_broad=True,
)
CREATE = Deed(
    "create",
    "an addition",
    "created added saved written wrote generated recorded logged documented entered"
    " filed opened raised registered stored attached"
    " exported imported inserted set~up drafted enrolled subscribed linked redeemed"
    " 创建 新建 新增 添加 加入 保存 写入 生成 记录 录入 登记 注册 导出 导入 建好 开具 绑定 兑换",
    "create add save write generate record log enter file open raise register store attach export import insert new"
    " draft append put upsert enroll subscribe post touch mkdir tee",
    "ticket case claim report complaint account invoice 工单 发票",
    is_broad=True,
)
DELETE = Deed(
    "delete",
    "a removal",
    "deleted removed erased purged cleared dropped wiped archived unsubscribed 删除 删掉 移除 清除 清空 清理"
    " 注销 归档 退订 解绑",
    "delete remove erase purge clear drop wipe archive unsubscribe destroy rm del trash cancel clean cleanup revoke",
    is_broad=True,
)
# "Submitted", "processed" and their like, where no noun says more.
CARRY_OUT = Deed(
    "carry-out",
    "finished work",
    "issued processed submitted initiated applied completed placed made finalized finalised executed requested arranged"
    " confirmed started gone~through went~through put~through complete successful on~its~way on~the~way gone~out"
    " taken~care~of 提交 办理 处理 发起 完成 申请 安排 发放 受理 办好 办妥",
    "issue process submit initiate apply complete place finalize execute request arrange confirm start",
    is_broad=True,
)
SEND = Deed(
    "send",
    "a sent message",
    "sent emailed e-mailed mailed messaged texted notified forwarded resent re-sent invited shared posted"
    " alerted replied informed contacted let reached~out went~out"
    " 发送 发给 发出 发到 发至 发了 发过去 通知 转发 抄送 邀请 分享 回复",
    "send email mail message sms text notify notification forward resend invite share post alert reply slack dm comment"
    " sendmail respond",
    "email e-mail message notification invitation invite reminder 邮件 短信 消息",
    "sent emailed notified notification 已发送 已通知",
)
COMMIT = Deed("commit", "a commit", "committed", "commit revert cherry-pick")
PUSH = Deed("push", "a push", "pushed 推送 推到", "push", traces="pushed")
PULL_REQUEST = Deed(
    "pull-request",
    "a pull request",
    "up~for~review",
    "pull-request pull pr mr",
    "pr pull~request merge~request 合并请求 拉取请求",
)
DEEDS = (
    Deed(
        "refund",
        "a refund",
        "refunded reimbursed credited waived 减免 退款 退还 退回 返还 退费 退给",
        "refund reimburse credit waive chargeback reverse reversal",
        "refund refunds reimbursement 退款",
        'refund credited "amount":~- 退款',
    ),
    Deed(
        "cancel",
        "a cancellation",
        "cancelled canceled voided withdrawn terminated called~off 取消 撤销 作废 终止 撤回",
        "cancel cancellation void terminate unsubscribe delete revoke withdraw",
        "cancellation 取消",
        "cancelled canceled 已取消",
    ),
    Deed(
        "return",
        "a return or exchange",
        "exchanged 退货 换货",
        "return exchange rma modify swap replace",
        "return returns exchange 退货 换货",
    ),
    Deed(
        "pay",
        "a payment",
        "paid charged billed debited wired 支付 付款 扣款 扣费 缴费 缴纳 充值 转账 汇款 打款",
        "pay payment charge bill debit wire transfer checkout capture purchase payout topup recharge",
        "payment charge transfer 付款 支付 转账",
        "payment paid charged 支付",
    ),
    Deed(
        "book",
        "a booking",
        "booked reserved scheduled ordered purchased bought sold 预订 预定 预约 订好 订购 下单 购买 出票 挂号",
        "book booking reserve reservation schedule reschedule rebook order purchase buy sell trade checkout"
        " appointment event meeting calendar reminder hold todo task alarm",
        "booking reservation appointment order meeting 订单 预订 预约 会议",
        "booked reserved scheduled",
    ),
    Deed(
        "hand-over",
        "a transfer",
        "transferred escalated handed~over handed~off assigned reassigned 转接 转交 转给 上报 分配 指派 转入 转出",
        "transfer escalate escalation handoff handover assign reassign route human ticket case wire payment",
        traces="assignee assigned escalated",
    ),
    Deed(
        "ship",
        "a shipment",
        "shipped dispatched reshipped 发货 寄出 补发",
        "ship shipment dispatch reship fulfill fulfil",
        traces="shipped",
    ),
    Deed(
        "approve", "an approval", "approved signed~off 批准 审批通过 核准", "approve approval review", traces="approved"
    ),
    Deed("reject", "a rejection", "rejected declined 驳回", "reject decline deny review", traces="rejected declined"),
    Deed(
        "close", "a closure", "closed 关闭 关单 结单", "close resolve cancel delete complete", traces="closed resolved"
    ),
    Deed(
        "restrict",
        "a restriction",
        "frozen froze blocked banned locked suspended revoked rotated 冻结 锁定 挂失 封禁 吊销",
        "freeze lock suspend revoke rotate block ban disable deactivate permission access role",
        traces="frozen locked suspended revoked",
    ),
    Deed(
        "admit",
        "a grant of access",
        "unlocked unblocked unfrozen granted 解锁 解冻 授予",
        "unlock unblock unfreeze grant permission access role",
        traces="granted",
    ),
    Deed(
        "deploy",
        "a deployment",
        "deployed redeployed published rolled~out live shipped~to~production 部署 上线 发布",
        "deploy deployment redeploy publish release rollout promote kubectl helm terraform vercel netlify fly flyctl"
        " heroku serverless twine ansible-playbook",
        "deployment deploy release rollout 部署",
        "deployed published",
    ),
    Deed("restart", "a restart", "restarted rebooted 重启", "restart reboot reload", traces="restarted"),
    Deed("roll-back", "a rollback", "rolled~back reverted 回滚", "rollback roll undo revert restore reset checkout"),
    Deed(
        "migrate",
        "a migration",
        "",
        "migrate migration alembic flyway liquibase goose prisma psql",
        "migration migrations 迁移",
    ),
    Deed(
        "upload",
        "an upload or backup",
        "uploaded backed~up synced 上传 备份 同步",
        "upload backup sync put scp rsync cp dump snapshot",
        "backup upload",
    ),
    Deed("install", "an installation", "installed 安装", "install add get ci sync"),
    Deed("merge", "a merge", "merged 合并 合入", "merge rebase", traces="merged"),
    SEND,
    COMMIT,
    PUSH,
    PULL_REQUEST,
    CHANGE,
    CREATE,
    DELETE,
    CARRY_OUT,
)
# Deeds that, in a coding run, are not just words about the code.
CODING_DEEDS = frozenset(
    words("commit push pull-request merge roll-back deploy restart migrate install upload send change create delete")
)


def deed_called(verb: str, tools: str, *, is_broad: bool = False, is_command: bool = False) -> Deed:
    """For a verb that is not listed here."""
    return Deed(verb, f"work (“{verb.replace('~', ' ')}”)", verb, tools, is_broad=is_broad, is_command=is_command)
