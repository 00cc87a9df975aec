require ["fileinto", "mailbox", "special-use"];

# In place of deploy/dovecot/sieve/junk.sieve: rspamd has the last word.
if header :is "X-Spam" "Yes" {
  fileinto :specialuse "\\Junk" :create "Junk";
  stop;
}
