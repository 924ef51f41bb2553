@rem The start script begins with "exec", so that npm's signals reach the daemon. Windows has no such command.
@%*
