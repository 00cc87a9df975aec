require ["fileinto", "mailbox", "ihave"];

# bayesmilter removes incoming copies of this header, so a sender cannot forge it.
if header :matches "X-Bayesmilter" "spam;*" {
  # The folder that Dovecot marks as Junk, or else the one named here.
  if ihave "special-use" {
    fileinto :specialuse "\\Junk" :create "Junk";
  } else {
    fileinto :create "Junk";
  }
  stop;
}
