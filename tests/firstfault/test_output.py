from firstfault.cli.output import plain


def test_text_can_neither_drive_a_terminal_nor_reverse_a_line():
    assert plain("a\x1b[2J\r\u202eb\u2066\n\t订单") == "a\ufffd[2J\ufffd\ufffdb\ufffd\n\t订单"
