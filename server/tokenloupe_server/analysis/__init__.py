"""Every question that a user can ask, answered once, as frozen data.

A `Workspace` knows the settings, the tokenizers and the open buffers, and makes a `Document` of each text. The other
modules each answer one kind of question about them. Nothing here knows the protocol, a terminal or an argument parser.
"""
