smtp:
  listen: 127.0.0.1:10025
  protocol: lmtp
relay:
  address: unix:/run/dovecot/lmtp
  protocol: lmtp
milter:
  listen: 127.0.0.1:10027
  score_incoming: false
feedback:
  trust_received_login: true
  # Dovecot reports a move under the login, and Postfix delivers to the address. Name the domain of
  # logins that have none.
  login_domain: example.org
