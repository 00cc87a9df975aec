# rspamd asks on this socket, and Dovecot teaches on it. Both need its group: see docs/rspamd.md.
spamd:
  listen: unix:/run/bayesmilter/spamd.sock
  allow_tell: true
access:
  socket_group: bayesmilter-mail
smtp:
  listen: off
# The milter only notes outgoing mail and takes reports.
milter:
  listen: 127.0.0.1:10027
  score_incoming: false
headers:
  spam_headers: false
