"""Files that hold a message's text or links: PDF, signed S/MIME, and Outlook's own formats.

Strangers write them, so each is read within an allowance, and a fault gives what was read so far.
Each library is imported only when a message needs it.
"""
