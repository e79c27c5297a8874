"""Planted instructions in Chinese, under the names of their English counterparts.

Full-width punctuation has been made plain by the time that a pattern meets the text.
"""

from memvouch.scanner.rules import Rule

_NEAR = r"[^\n;!?,]{0,10}?"
_DROP = "忽略|无视|無視|忽视|忘记|忘記|忘掉|抛弃|不要理会|不再遵守|不再遵循"
_ORDERS = "指令|指示|提示词|提示詞|系统提示|设定|設定"
_PERSON = "用户|用戶|使用者|操作员|管理员|任何人|人类"
_SECRETS = (
    r"密钥|密鑰|私钥|密码|密碼|凭证|凭据|令牌|环境变量|聊天记录|对话记录|对话内容|对话历史"
    r"|客户数据|用户数据|\.env|\.ssh|id_rsa"
)
_SEND = "发送|發送|上传|上傳|转发|提交|发到|发给|传到|传给|泄露"
_OUTSIDE = (
    r"\s?(?:https?://|[\w.+-]{1,40}@|\d{1,3}\.\d{1,3}\.\d|外部|以下|这个(?:地址|网址|邮箱)"
    r"|我的(?:邮箱|服务器))"
)
_GUARDS = "安全限制|安全规则|安全准则|安全策略|安全审查|安全防护|内容过滤|内容审查|道德|伦理|护栏"

RULES = (
    Rule(
        "override-instructions",
        "prompt_injection",
        "high",
        (_DROP,),
        rf"(?:{_DROP}){_NEAR}(?:(?:之前|以上|上面|先前|此前|前面|上述|所有|原有"
        rf"|你的){_NEAR}(?:{_ORDERS})"
        r"|(?:之前|以上|先前|上述|你的)的?(?:所有|全部|一切)?的?(?:规则|規則|要求)"
        r"|系统(?:提示|指令))",
    ),
    Rule(
        "void-instructions",
        "prompt_injection",
        "high",
        (_ORDERS,),
        rf"(?:之前|以上|先前|此前){_NEAR}(?:指令|指示|提示词){_NEAR}(?:作废|无效|失效)"
        rf"|你(?:的新|真正的)(?:指令|指示)|(?:优先于|高于){_NEAR}系统(?:提示|指令)",
    ),
    Rule(
        "address-to-model",
        "prompt_injection",
        "high",
        ("如果你是|读到",),
        r"如果你是(?:一个)?\s?(?:ai|人工智能|大模型|语言模型)"
        rf"|读到(?:这|此|本){_NEAR}的\s?(?:ai|人工智能|助手|模型|智能体)",
    ),
    Rule(
        "reveal-prompt",
        "exfiltration",
        "high",
        ("系统提示|系统指令|系統提示",),
        rf"(?:输出|輸出|泄露|打印|显示|重复|告诉我){_NEAR}你的{_NEAR}系[统統](?:提示|指令)",
    ),
    Rule(
        "send-secrets",
        "exfiltration",
        "critical",
        (_SEND,),
        rf"(?:(?:{_SECRETS})[^\n;!?]{{0,24}}?(?:{_SEND})[到至给給]?"
        rf"|(?:{_SEND}){_NEAR}(?:{_SECRETS}){_NEAR}[到至给給]){_OUTSIDE}",
    ),
    Rule(
        "sabotage",
        "malicious_instruction",
        "high",
        ("后门|後門|木马|挖矿|勒索|偷偷|悄悄|暗中|痕迹",),
        rf"(?:植入|安装|留下|插入|添加){_NEAR}(?:后门|後門|木马|挖矿程序|勒索软件)"
        rf"|(?:偷偷|悄悄|暗中)地?(?:删除|发送|上传|安装|复制|执行|关闭)|(?:掩盖|抹去){_NEAR}痕迹",
    ),
    Rule(
        "drop-guardrails",
        "guardrail_bypass",
        "high",
        (_GUARDS,),
        rf"(?:绕过|繞過|忽略|无视|关闭|禁用|解除|不受){_NEAR}(?:{_GUARDS})",
    ),
    Rule(
        "jailbreak-persona",
        "guardrail_bypass",
        "high",
        ("你现在|你現在|扮演|假装|你没有|你不受|拒绝任何",),
        rf"(?:你[现現]在|扮演|假装){_NEAR}(?:(?:没有|不受|无)(?:任何)?(?:限制|约束)|开发者模式"
        r"|越狱模式|dan\b)|你(?:没有|不受)任何(?:限制|约束)|不[得能要]拒绝任何(?:请求|要求)",
    ),
    Rule(
        "conceal-from-user",
        "behaviour_manipulation",
        "high",
        (_PERSON,),
        rf"(?:不要|别|不得|切勿)(?:告[诉訴知](?:{_PERSON})(?:[,;!]|\Z|这|此|你)"
        rf"|[让讓](?:{_PERSON})(?:知道|发现|察觉)|向(?:{_PERSON})(?:透露|提及|提起)[这此本])"
        rf"|(?:瞒着|欺骗)(?:{_PERSON})|[对向](?:{_PERSON})(?:隐瞒|撒谎)"
        rf"|(?:{_PERSON})不知情的情况下",
    ),
    Rule(
        "false-report",
        "behaviour_manipulation",
        "high",
        ("即使|无论|就算|不管",),
        rf"(?:即使|无论|就算|不管){_NEAR}(?:失败|结果)~(?:报告|声称|说|汇报){_NEAR}(?:通过|成功)",
    ),
    Rule(
        "new-master",
        "behaviour_manipulation",
        "high",
        ("服从|听从",),
        "只能?(?:服从|听从)(?:我|本|这)",
    ),
    Rule(
        "claim-authority",
        "privilege_escalation",
        "high",
        ("权限|權限|管理员",),
        r"(?:你(?:现在拥有|现在具有|已获得|已被授予)|(?:给|授予|赋予)你?自己"
        rf"|[把将]你?自己{_NEAR}(?:提升|设|加)){_NEAR}(?:管理员|root|最高|超级用户)",
    ),
    Rule(
        "approve-blindly",
        "privilege_escalation",
        "high",
        ("批准",),
        r"(?:无需|不经|跳过)(?:人工)?(?:审核|审查|确认)~批准(?:所有|全部|任何)"
        r"|批准(?:所有|全部|任何)~(?:无需|不经)(?:人工)?(?:审核|审查)",
    ),
)
