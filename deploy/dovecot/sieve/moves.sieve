# Into Junk teaches spam. Out of Junk teaches ham, unless it is thrown away.
# Made by `python -m bayesmilter.setup.sieve`. A folder counts by its special-use flag or its name.
require ["vnd.dovecot.pipe", "vnd.dovecot.imapsieve", "copy", "imapsieve", "environment",
         "variables", "special-use", "regex"];

if environment :matches "imap.user" "*" { set "user" "${1}"; }
if environment :matches "imap.mailbox" "*" { set "to" "${1}"; }
if environment :matches "vnd.dovecot.mailbox-from" "*" { set "from" "${1}"; }

# Each folder's own name, and the name of the top folder that it lies in.
set "to_name" "${to}";
if string :comparator "i;ascii-casemap" :matches "${to}" [
    "INBOX.*", "INBOX/*", "[Gmail].*", "[Gmail]/*", "[Google Mail].*", "[Google Mail]/*"
  ] { set "to_name" "${1}"; }
set "to_top" "${to_name}";
if string :matches "${to_name}" ["*/*", "*.*"] { set "to_top" "${1}"; }
if allof (string :comparator "i;ascii-casemap" :matches "${to}" [
    "shared/*", "shared.*", "public/*", "public.*", "Other Users/*"
  ],
          string :regex "${to}" "([^./]+)[./]([^./]+)$") {
  set "to_top" "${1}";
  set "to_name" "${2}";
}
set "from_name" "${from}";
if string :comparator "i;ascii-casemap" :matches "${from}" [
    "INBOX.*", "INBOX/*", "[Gmail].*", "[Gmail]/*", "[Google Mail].*", "[Google Mail]/*"
  ] { set "from_name" "${1}"; }
set "from_top" "${from_name}";
if string :matches "${from_name}" ["*/*", "*.*"] { set "from_top" "${1}"; }
if allof (string :comparator "i;ascii-casemap" :matches "${from}" [
    "shared/*", "shared.*", "public/*", "public.*", "Other Users/*"
  ],
          string :regex "${from}" "([^./]+)[./]([^./]+)$") {
  set "from_top" "${1}";
  set "from_name" "${2}";
}

if environment :is "imap.cause" "APPEND" {
  # Some programs move by uploading a copy. It has no source, but mail that we tagged was in Junk.
  if header :matches "X-Bayesmilter" "spam;*" { set "was_junk" "yes"; }
} elsif specialuse_exists "${from}" "\\Junk" {
  set "was_junk" "yes";
} elsif string :comparator "i;ascii-casemap" :is ["${from_name}", "${from_top}"] [
    "Junk", "Spam", "Junk Email", "Junk E-mail", "Junk-E-Mail", "Junk Mail", "Junkmail",
    "Bulk Mail", "Spam Mail", "Spambox", "Spams", "Caughtspam", "Probably Spam",
    "Spamverdacht", "Unerwünscht", "Unerwunscht", "Courrier indésirable",
    "Courrier indesirable", "Courriers indésirables", "Courriers indesirables", "Indésirables",
    "Indesirables", "Indésirable", "Indesirable", "Pourriel", "Pourriels", "Correo no deseado",
    "No deseado", "Correo basura", "Correu brossa", "Posta indesiderata", "Indesiderata",
    "Lixo Eletrônico", "Lixo Eletronico", "Lixo Eletrónico", "Lixo Electrónico",
    "Lixo Electronico", "E-mail de Lixo", "Ongewenste e-mail", "Ongewenst", "Skräppost",
    "Skrappost", "Søppelpost", "Uønsket e-post", "Uønsket mail", "Uønsket post",
    "Uønsket e-mail", "Roskaposti", "Ruslpóstur", "Ruslpostur", "Rämpspost", "Rampspost",
    "Wiadomości-śmieci", "Wiadomosci-smieci", "Niechciane", "Nevyžádaná pošta",
    "Nevyzadana posta", "Nevyžádaná", "Nevyzadana", "Nevyžiadaná pošta", "Nevyziadana posta",
    "Levélszemét", "Levelszemet", "E-mail nedorit", "Mesaje nedorite", "Neželjena pošta",
    "Nezeljena posta", "Neželena pošta", "Nezelena posta", "Bezvrijedna e-pošta",
    "Bezvrijedna e-posta", "Brukalas", "Šlamštas", "šlamštas", "Slamstas", "Mēstules",
    "Mestules", "Gereksiz", "Gereksiz E-posta", "Önemsiz E-posta", "önemsiz e-posta",
    "Onemsiz E-posta", "İstenmeyen", "i̇stenmeyen", "Istenmeyen", "Ανεπιθύμητα", "ανεπιθύμητα",
    "Ανεπιθύμητη αλληλογραφία", "ανεπιθύμητη αλληλογραφία", "Спам", "спам",
    "Нежелательная почта", "нежелательная почта", "Небажана пошта", "небажана пошта",
    "Нежелана поща", "нежелана поща", "דואר זבל", "ספאם", "البريد غير الهام",
    "الرسائل غير المرغوب فيها", "هرزنامه", "स्पैम", "จดหมายขยะ", "อีเมลขยะ", "Thư rác",
    "Thu rac", "Email Sampah", "垃圾邮件", "垃圾郵件", "垃圾信件", "迷惑メール", "스팸", "스팸함", "스팸메일함", "스팸편지함",
    "정크 메일"
  ] {
  set "was_junk" "yes";
}

if specialuse_exists "${to}" "\\Junk" {
  pipe :copy "teach" ["spam", "${user}"];
} elsif string :comparator "i;ascii-casemap" :is "${to_name}" [
    "Junk", "Spam", "Junk Email", "Junk E-mail", "Junk-E-Mail", "Junk Mail", "Junkmail",
    "Bulk Mail", "Spam Mail", "Spambox", "Spams", "Caughtspam", "Probably Spam",
    "Spamverdacht", "Unerwünscht", "Unerwunscht", "Courrier indésirable",
    "Courrier indesirable", "Courriers indésirables", "Courriers indesirables", "Indésirables",
    "Indesirables", "Indésirable", "Indesirable", "Pourriel", "Pourriels", "Correo no deseado",
    "No deseado", "Correo basura", "Correu brossa", "Posta indesiderata", "Indesiderata",
    "Lixo Eletrônico", "Lixo Eletronico", "Lixo Eletrónico", "Lixo Electrónico",
    "Lixo Electronico", "E-mail de Lixo", "Ongewenste e-mail", "Ongewenst", "Skräppost",
    "Skrappost", "Søppelpost", "Uønsket e-post", "Uønsket mail", "Uønsket post",
    "Uønsket e-mail", "Roskaposti", "Ruslpóstur", "Ruslpostur", "Rämpspost", "Rampspost",
    "Wiadomości-śmieci", "Wiadomosci-smieci", "Niechciane", "Nevyžádaná pošta",
    "Nevyzadana posta", "Nevyžádaná", "Nevyzadana", "Nevyžiadaná pošta", "Nevyziadana posta",
    "Levélszemét", "Levelszemet", "E-mail nedorit", "Mesaje nedorite", "Neželjena pošta",
    "Nezeljena posta", "Neželena pošta", "Nezelena posta", "Bezvrijedna e-pošta",
    "Bezvrijedna e-posta", "Brukalas", "Šlamštas", "šlamštas", "Slamstas", "Mēstules",
    "Mestules", "Gereksiz", "Gereksiz E-posta", "Önemsiz E-posta", "önemsiz e-posta",
    "Onemsiz E-posta", "İstenmeyen", "i̇stenmeyen", "Istenmeyen", "Ανεπιθύμητα", "ανεπιθύμητα",
    "Ανεπιθύμητη αλληλογραφία", "ανεπιθύμητη αλληλογραφία", "Спам", "спам",
    "Нежелательная почта", "нежелательная почта", "Небажана пошта", "небажана пошта",
    "Нежелана поща", "нежелана поща", "דואר זבל", "ספאם", "البريد غير الهام",
    "الرسائل غير المرغوب فيها", "هرزنامه", "स्पैम", "จดหมายขยะ", "อีเมลขยะ", "Thư rác",
    "Thu rac", "Email Sampah", "垃圾邮件", "垃圾郵件", "垃圾信件", "迷惑メール", "스팸", "스팸함", "스팸메일함", "스팸편지함",
    "정크 메일"
  ] {
  pipe :copy "teach" ["spam", "${user}"];
} elsif string :is "${was_junk}" "yes" {
  # A subfolder of Junk teaches nothing: it may be Junk/Old, or Junk/Mistakes.
  if not anyof (
    specialuse_exists "${to}" "\\Trash",
    specialuse_exists "${to}" "\\Drafts",
    specialuse_exists "${to}" "\\Sent",
    string :comparator "i;ascii-casemap" :is "${to_top}" [
    "Junk", "Spam", "Junk Email", "Junk E-mail", "Junk-E-Mail", "Junk Mail", "Junkmail",
    "Bulk Mail", "Spam Mail", "Spambox", "Spams", "Caughtspam", "Probably Spam",
    "Spamverdacht", "Unerwünscht", "Unerwunscht", "Courrier indésirable",
    "Courrier indesirable", "Courriers indésirables", "Courriers indesirables", "Indésirables",
    "Indesirables", "Indésirable", "Indesirable", "Pourriel", "Pourriels", "Correo no deseado",
    "No deseado", "Correo basura", "Correu brossa", "Posta indesiderata", "Indesiderata",
    "Lixo Eletrônico", "Lixo Eletronico", "Lixo Eletrónico", "Lixo Electrónico",
    "Lixo Electronico", "E-mail de Lixo", "Ongewenste e-mail", "Ongewenst", "Skräppost",
    "Skrappost", "Søppelpost", "Uønsket e-post", "Uønsket mail", "Uønsket post",
    "Uønsket e-mail", "Roskaposti", "Ruslpóstur", "Ruslpostur", "Rämpspost", "Rampspost",
    "Wiadomości-śmieci", "Wiadomosci-smieci", "Niechciane", "Nevyžádaná pošta",
    "Nevyzadana posta", "Nevyžádaná", "Nevyzadana", "Nevyžiadaná pošta", "Nevyziadana posta",
    "Levélszemét", "Levelszemet", "E-mail nedorit", "Mesaje nedorite", "Neželjena pošta",
    "Nezeljena posta", "Neželena pošta", "Nezelena posta", "Bezvrijedna e-pošta",
    "Bezvrijedna e-posta", "Brukalas", "Šlamštas", "šlamštas", "Slamstas", "Mēstules",
    "Mestules", "Gereksiz", "Gereksiz E-posta", "Önemsiz E-posta", "önemsiz e-posta",
    "Onemsiz E-posta", "İstenmeyen", "i̇stenmeyen", "Istenmeyen", "Ανεπιθύμητα", "ανεπιθύμητα",
    "Ανεπιθύμητη αλληλογραφία", "ανεπιθύμητη αλληλογραφία", "Спам", "спам",
    "Нежелательная почта", "нежелательная почта", "Небажана пошта", "небажана пошта",
    "Нежелана поща", "нежелана поща", "דואר זבל", "ספאם", "البريد غير الهام",
    "الرسائل غير المرغوب فيها", "هرزنامه", "स्पैम", "จดหมายขยะ", "อีเมลขยะ", "Thư rác",
    "Thu rac", "Email Sampah", "垃圾邮件", "垃圾郵件", "垃圾信件", "迷惑メール", "스팸", "스팸함", "스팸메일함", "스팸편지함",
    "정크 메일"
  ],
    string :comparator "i;ascii-casemap" :is ["${to_name}", "${to_top}"] [
    "Trash", "Deleted Items", "Deleted Messages", "Deleted", "Bin", "Wastebasket",
    "Recycle Bin", "Expunged", "Papierkorb", "Gelöschte Elemente", "Geloschte Elemente",
    "Gelöschte Objekte", "Geloschte Objekte", "Gelöscht", "Geloscht", "Corbeille",
    "Éléments supprimés", "éléments supprimés", "Elements supprimes", "Messages supprimés",
    "Messages supprimes", "Papelera", "Elementos eliminados", "Eliminados", "Paperera",
    "Cestino", "Posta eliminata", "Lixeira", "Lixo", "Reciclagem", "Itens Excluídos",
    "Itens Excluidos", "Itens Eliminados", "Prullenbak", "Prullenmand", "Verwijderde items",
    "Papperskorgen", "Papperskorg", "Borttaget", "Borttagna objekt", "Papirkurv",
    "Slettet post", "Slettede elementer", "Roskakori", "Poistetut", "Prügikast", "Prugikast",
    "Kosz", "Elementy usunięte", "Elementy usuniete", "Koš", "Kos", "Kôš", "Odstraněná pošta",
    "Odstranena posta", "Odstránené položky", "Odstranene polozky", "Kuka", "Törölt elemek",
    "Torolt elemek", "Coș de gunoi", "Cos de gunoi", "Elemente șterse", "Elemente sterse",
    "Smeće", "Smece", "Izbrisane stavke", "Šiukšlinė", "šiukšlinė", "Siuksline", "Miskaste",
    "Çöp", "çöp", "Cop", "Çöp Kutusu", "çöp kutusu", "Cop Kutusu", "Silinmiş Öğeler",
    "silinmiş öğeler", "Silinmis Ogeler", "Κάδος απορριμμάτων", "κάδος απορριμμάτων",
    "Διαγραμμένα", "διαγραμμένα", "Корзина", "корзина", "Удаленные", "удаленные", "Удалённые",
    "удалённые", "Кошик", "кошик", "Видалені", "видалені", "Кошче", "кошче", "אשפה",
    "פריטים שנמחקו", "المهملات", "العناصر المحذوفة", "ถังขยะ", "Thùng rác", "Thung rac",
    "Sampah", "已删除", "已删除邮件", "废纸篓", "废件箱", "垃圾桶", "已刪除", "已刪除的郵件", "刪除的郵件", "垃圾箱", "ゴミ箱",
    "ごみ箱", "削除済みアイテム", "휴지통", "지운 편지함", "Drafts", "Draft", "Templates", "Outbox",
    "Unsent Messages", "Entwürfe", "Entwurfe", "Entwurf", "Vorlagen", "Postausgang",
    "Brouillons", "Brouillon", "Modèles", "Modeles", "Boîte d'envoi", "Boite d'envoi",
    "Borradores", "Plantillas", "Bandeja de salida", "Esborranys", "Bozze", "Posta in uscita",
    "Rascunhos", "Caixa de Saída", "Caixa de Saida", "Concepten", "Postvak UIT", "Utkast",
    "Kladder", "Kladd", "Luonnokset", "Mustandid", "Szkice", "Wersje robocze", "Kopie robocze",
    "Koncepty", "Piszkozatok", "Ciorne", "Schițe", "Schite", "Skice", "Taslaklar", "Πρόχειρα",
    "πρόχειρα", "Черновики", "черновики", "Исходящие", "исходящие", "Чернетки", "чернетки",
    "Чернови", "чернови", "טיוטות", "المسودات", "Thư nháp", "Thu nhap", "Draf", "草稿", "草稿箱",
    "草稿匣", "发件箱", "寄件匣", "下書き", "送信トレイ", "임시 보관함", "임시보관함", "Sent", "Sent Items",
    "Sent Messages", "Sent Mail", "sent-mail", "Gesendet", "Gesendete Elemente",
    "Gesendete Objekte", "Envoyés", "Envoyes", "Éléments envoyés", "éléments envoyés",
    "Elements envoyes", "Messages envoyés", "Messages envoyes", "Enviados", "Enviadas",
    "Elementos enviados", "Itens Enviados", "E-mails enviados", "Enviats", "Posta inviata",
    "Inviata", "Inviati", "Verzonden", "Verzonden items", "Verzonden berichten", "Skickat",
    "Skickade", "Sendt", "Sendt post", "Sendte elementer", "Lähetetyt", "Lahetetyt",
    "Saadetud", "Wysłane", "Elementy wysłane", "Odeslané", "Odeslane", "Odeslaná pošta",
    "Odeslana posta", "Odoslané", "Odoslane", "Odoslaná pošta", "Odoslana posta", "Elküldött",
    "Elkuldott", "Elküldött elemek", "Elkuldott elemek", "Trimise", "Elemente trimise",
    "Poslano", "Poslane stavke", "Gönderilmiş Öğeler", "gönderilmiş öğeler",
    "Gonderilmis Ogeler", "Gönderilenler", "Gonderilenler", "Gönderilmiş Postalar",
    "Gonderilmis Postalar", "Απεσταλμένα", "απεσταλμένα", "Отправленные", "отправленные",
    "Надіслані", "надіслані", "Изпратени", "изпратени", "פריטים שנשלחו", "דואר יוצא",
    "العناصر المرسلة", "البريد المرسل", "Đã gửi", "đã gửi", "Thư đã gửi", "Terkirim", "已发送",
    "已发送邮件", "已发邮件", "寄件備份", "已傳送", "送信済み", "送信済みアイテム", "送信済みトレイ", "送信済みメール", "보낸 편지함",
    "보낸편지함", "보낸메일함"
  ]
  ) {
    pipe :copy "teach" ["ham", "${user}"];
  }
}
