"""terminal.py COMMAND...: runs a job in a terminal as a shell does, and presses Ctrl-Z and Ctrl-C.
The job must print "ready", and then "tick" again and again."""
import os, pty, select, signal, sys, time

report = os.fdopen(os.dup(1), "w")
shell, terminal = pty.fork()
if shell == 0:
    signal.signal(signal.SIGTTOU, signal.SIG_IGN)
    job = os.fork()
    if job == 0:
        os.setpgid(0, 0)
        os.tcsetpgrp(0, os.getpid())
        for number in signal.SIGTTOU, signal.SIGTSTP, signal.SIGINT, signal.SIGPIPE:
            signal.signal(number, signal.SIG_DFL)
        os.execvp(sys.argv[1], sys.argv[1:])
    while True:
        status = os.waitpid(job, os.WUNTRACED)[1]
        if not os.WIFSTOPPED(status):
            print("ended", os.waitstatus_to_exitcode(status), flush=True)
            os._exit(0)
        print("stopped", signal.Signals(os.WSTOPSIG(status)).name, flush=True)
        time.sleep(0.3)
        print("continued", flush=True)
        os.killpg(job, signal.SIGCONT)

text = ""


def read_until(word):
    global text
    start = len(text)
    while word not in text[start:]:
        assert select.select([terminal], [], [], 60)[0], text
        text += os.read(terminal, 1).decode()


read_until("ready")
for _ in range(2):
    read_until("tick")
    os.write(terminal, b"\x1a")
    read_until("continued")
read_until("tick")
os.write(terminal, b"\x03")
read_until("ended")
read_until("\n")
report.write(text.replace("\r", ""))
report.flush()
