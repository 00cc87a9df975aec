# POP3 shows only the inbox. So the spam of a user who fetches only by POP3 goes there, tagged.
# `bayesmilter setup` runs this before any script that would file it into Junk.
require ["fileinto", "variables", "editheader", "vnd.dovecot.execute"];

if header :matches "X-Bayesmilter" "spam;*" {
  execute :output "protocol" "bayesmilter-last-protocol";
  if string :is "${protocol}" "pop3" {
    if not header :contains "Subject" "[SPAM]" {
      if header :matches "Subject" "*" { set "subject" "${1}"; }
      deleteheader "Subject";
      addheader :last "Subject" "[SPAM] ${subject}";
    }
    fileinto "INBOX";
  }
}
