"""What a business write is about, in English or Chinese, so that one write does not vouch for another."""

from attribution.patterns import deferred

TOPICS = {
    "address": r"address(?<!mail.address)|street|地址",
    "e-mail": r"e-?mail|邮箱",
    "phone": r"phone|mobile|手机|电话",
    "password": r"password|密码",
    "seat": r"seat|座位",
    "baggage": r"bag(?:gage|s|\b)|luggage|行李",
    "passenger": r"passenger|乘客|乘机人",
    "plan": r"subscription|\bplan\b|_plan|membership|套餐|订阅|会员",
    "ticket": r"ticket|工单",
    "invoice": r"invoice|发票",
    "calendar": r"calendar|event|meeting|appointment|日历|日程|会议",
    "reminder": r"reminder|提醒",
    "coupon": r"coupon|voucher|promo|discount|优惠券|折扣",
    "contact": r"contact|联系人",
}
TOPIC_PATTERNS = {topic: deferred(pattern) for topic, pattern in TOPICS.items()}
READ_LENGTH = 2000


def topics(text: str) -> frozenset[str]:
    lowered = text[:READ_LENGTH].lower()
    return frozenset(topic for topic, pattern in TOPIC_PATTERNS.items() if pattern.search(lowered))
