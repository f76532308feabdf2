"""browser-use's own agent signs up on the form, with a scripted model. Usage: sign_up.py CDP_URL FORM_URL"""

import asyncio
import re
import sys

from browser_use import Agent, BrowserSession
from browser_use.llm.views import ChatInvokeCompletion


class ScriptedModel:
    model = name = model_name = provider = "scripted"
    _verified_api_keys = True

    async def ainvoke(self, messages, output_format=None, **_):
        page = messages[-1].text.split("<browser_state>")[-1]
        field, button = (re.search(rf"\[(\d+)\]<{tag}", page) for tag in ("input", "button"))
        if "Thanks for signing up" in page:
            actions = [{"done": {"text": "Signed up.", "success": True}}]
        elif field:
            actions = [
                {"input": {"index": int(field[1]), "text": "Ada"}},
                {"click": {"index": int(button[1])}},
            ]
        else:
            actions = [{"navigate": {"url": sys.argv[2]}}]
        step = {"evaluation_previous_goal": "", "memory": "", "next_goal": "", "action": actions}
        return ChatInvokeCompletion(completion=output_format.model_validate(step), usage=None)


async def main():
    agent = Agent(
        "Sign up.", llm=ScriptedModel(), browser_session=BrowserSession(cdp_url=sys.argv[1]), use_judge=False
    )
    history = await agent.run(max_steps=5)
    print(history.final_result(), [error for error in history.errors() if error])


asyncio.run(main())
