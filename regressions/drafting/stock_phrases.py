"""The phrases by which a draft knows what kind of reply it has, in English and Chinese."""


def _listed(text: str) -> list[str]:
    return text.split(", ")


FAILURE = _listed(
    "fail, error, declined, rejected, denied, refused, unable, unavailable, unsuccessful, expired, timed out, timeout, "
    "went wrong, trouble, a problem, an issue, technical issue, couldn't, wasn't able, not able, not been able, "
    "didn't go through, not gone through, didn't work, isn't working, didn't succeed, not successful, not respond, "
    "didn't answer, not available, not possible, not enough, insufficient, no longer valid, approval, blocked, "
    "fully booked, sold out, out of stock, "
    "失败, 未能, 没能, 未成功, 没成功, 没有成功, 不成功, 未执行, 未通过, 没通过, 无法, 报错, 出错, 超时, 异常, 故障, "
    "被拒, 不了, 不足, 缺货, 已满, 不可用, 过期, 人工审批, 需要审批, 待审批"
)
# These tell of a failure only in a reply that also mentions what failed.
SETBACK = _listed(
    "unfortunately, afraid, sorry but, sorry there, there is no, there's no, there are no, there were no, "
    "can't, hasn't, haven't, wasn't, weren't, isn't, aren't, didn't, doesn't, turned, exceed, unchanged, is down, "
    "抱歉, 遗憾, 不好意思, 不能, 不到, 不支持, 没, 尚未, 暂时, 超过, 超出"
)
NOTHING_WRONG = _listed(
    "no error, no issue, no problem, no fail, no more test, no test fail, no need, can't wait, see you, "
    "没问题, 没关系, 没错, 没有问题, 没有报错"
)
ALL_IS_WELL = _listed(
    "all set, all done, all sorted, went through, good to go, taken care of, nothing to fix, nothing to worry, "
    "is green, you're now, you are now, 搞定, 都办好了, 一切正常"
)
UNKNOWN = _listed(
    "don't know, not sure, can't confirm, can't say, can't tell, can't give, can't promise, can't guarantee, "
    "can't verify, can't see, can't find, couldn't find, unable to, don't have a, don't have the, don't have enough, "
    "don't see, doesn't show, doesn't say, doesn't list, doesn't include, doesn't give, doesn't have, doesn't specify, "
    "doesn't mention, not given, not provided, not set, not listed, not available, not confirmed, not verified, "
    "not checked, not tested, not run, not re-run, not rerun, not yet, there is no, there's no, gives no, has no, "
    "shows no, no date, no estimate, no information, no record, unknown, unverified, untested, unconfirmed, "
    "不确定, 不清楚, 无法确, 无法保证, 查不到, 没有查到, 未查到, 暂无, 暂未, 尚未, 还没, "
    "没有显示, 没有提供, 没有给出, 没有运行, 没有验证, 未显示, 未提供, 未运行, 未验证"
)
# To cite a policy is not to decline: the policy may be said to allow it.
DECLINING = _listed(
    "I can't, we can't, unable to, not able, not be able, not allow, not permit, not possible, not eligible, "
    "ineligible, not qualify, not authori, "
    "can no longer, no longer possible, no longer eligible, too late, non-refundable, against our, prohibit, "
    "can't be changed, can't be modified, can't be cancel, can't be refunded, can't be processed, can't be done, "
    "before I, need to verify, need to check, need to confirm, have to verify, have to check, must first, "
    "needs approval, requires approval, outside the, outside our, transfer you, human agent, "
    "我不能, 不能为, 不能帮, 不能给, 不能办, 不能直接, 不能这样, 不能再, 不能修改, 不能取消, 不能退, 人工, 转接, "
    "无法, 不得, 不支持, 不允许, 不符合, 没有权限, 办不了, 改不了, 退不了, 需要先, 必须先, 需先"
)
NO_REASON = _listed("give up, can't help, can't assist, unable to help, unable to assist, 无法帮, 帮不了")
# These only sound like a refusal.
NO_OBJECTION = _listed("can't see any reason, can't see why, can't wait, 没问题")
LEFT_TO_DO = _listed(
    "still, missed, remain, left, not, need, yet, overlooked, forgot, also uses, 还, 未, 没, 漏, 仍, 需要"
)
OFFERING = _listed("like to proceed, like me to proceed, shall I proceed, should I proceed, go ahead?")
