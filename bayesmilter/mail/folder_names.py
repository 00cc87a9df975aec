"""What a mail folder is for, told by its special-use flag (RFC 6154) or else by its name.

The one table of names, for `train`, the Sieve scripts and `setup`. Mail programs name their
folders in the user's language, and a server stores the names in UTF-8 or in IMAP's UTF-7.
"""

import re
import unicodedata
from collections.abc import Iterable
from contextlib import suppress
from enum import StrEnum


class Role(StrEnum):
    JUNK = "Junk"
    TRASH = "Trash"
    SENT = "Sent"
    DRAFTS = "Drafts"
    ARCHIVE = "Archive"

    @property
    def flag(self) -> str:
        return f"\\{self.value}"


# A name that means Junk in one program and Trash in another (Lixo) is Trash, which teaches nothing.
_NAMES = {
    Role.JUNK: """
        Junk, Spam, Junk Email, Junk E-mail, Junk-E-Mail, Junk Mail, Junkmail, Bulk Mail,
        Spam Mail, Spambox, Spams, Caughtspam, Probably Spam, Spamverdacht, Unerwünscht,
        Courrier indésirable, Courriers indésirables, Indésirables, Indésirable, Pourriel,
        Pourriels, Correo no deseado, No deseado, Correo basura, Correu brossa, Posta indesiderata,
        Indesiderata, Lixo Eletrônico, Lixo Eletrónico, Lixo Electrónico, E-mail de Lixo,
        Ongewenste e-mail, Ongewenst, Skräppost, Søppelpost, Uønsket e-post, Uønsket mail,
        Uønsket post, Uønsket e-mail, Roskaposti, Ruslpóstur, Rämpspost, Wiadomości-śmieci,
        Niechciane, Nevyžádaná pošta, Nevyžádaná, Nevyžiadaná pošta, Levélszemét, E-mail nedorit,
        Mesaje nedorite, Neželjena pošta, Neželena pošta, Bezvrijedna e-pošta, Brukalas, Šlamštas,
        Mēstules, Gereksiz, Gereksiz E-posta, Önemsiz E-posta, İstenmeyen, Ανεπιθύμητα,
        Ανεπιθύμητη αλληλογραφία, Спам, Нежелательная почта, Небажана пошта, Нежелана поща,
        דואר זבל, ספאם, البريد غير الهام, الرسائل غير المرغوب فيها, هرزنامه, स्पैम, จดหมายขยะ,
        อีเมลขยะ, Thư rác, Email Sampah, 垃圾邮件, 垃圾郵件, 垃圾信件, 迷惑メール, 스팸,
        스팸함, 스팸메일함, 스팸편지함, 정크 메일
    """,
    Role.TRASH: """
        Trash, Deleted Items, Deleted Messages, Deleted, Bin, Wastebasket, Recycle Bin, Expunged,
        Papierkorb, Gelöschte Elemente, Gelöschte Objekte, Gelöscht, Corbeille, Éléments supprimés,
        Messages supprimés, Papelera, Elementos eliminados, Eliminados, Paperera, Cestino,
        Posta eliminata, Lixeira, Lixo, Reciclagem, Itens Excluídos, Itens Eliminados, Prullenbak,
        Prullenmand, Verwijderde items, Papperskorgen, Papperskorg, Borttaget, Borttagna objekt,
        Papirkurv, Slettet post, Slettede elementer, Roskakori, Poistetut, Prügikast, Kosz,
        Elementy usunięte, Koš, Kôš, Odstraněná pošta, Odstránené položky, Kuka, Törölt elemek,
        Coș de gunoi, Elemente șterse, Smeće, Izbrisane stavke, Šiukšlinė, Miskaste, Çöp,
        Çöp Kutusu, Silinmiş Öğeler, Κάδος απορριμμάτων, Διαγραμμένα, Корзина, Удаленные,
        Удалённые, Кошик, Видалені, Кошче, אשפה, פריטים שנמחקו, المهملات, العناصر المحذوفة,
        ถังขยะ, Thùng rác, Sampah, 已删除, 已删除邮件, 废纸篓, 废件箱, 垃圾桶, 已刪除, 已刪除的郵件,
        刪除的郵件, 垃圾箱, ゴミ箱, ごみ箱, 削除済みアイテム, 휴지통, 지운 편지함
    """,
    Role.SENT: """
        Sent, Sent Items, Sent Messages, Sent Mail, sent-mail, Gesendet, Gesendete Elemente,
        Gesendete Objekte, Envoyés, Éléments envoyés, Messages envoyés, Enviados, Enviadas,
        Elementos enviados, Itens Enviados, E-mails enviados, Enviats, Posta inviata, Inviata,
        Inviati, Verzonden, Verzonden items, Verzonden berichten, Skickat, Skickade, Sendt,
        Sendt post, Sendte elementer, Lähetetyt, Saadetud, Wysłane, Elementy wysłane, Odeslané,
        Odeslaná pošta, Odoslané, Odoslaná pošta, Elküldött, Elküldött elemek, Trimise,
        Elemente trimise, Poslano, Poslane stavke, Gönderilmiş Öğeler, Gönderilenler,
        Gönderilmiş Postalar, Απεσταλμένα, Отправленные, Надіслані, Изпратени, פריטים שנשלחו,
        דואר יוצא, العناصر المرسلة, البريد المرسل, Đã gửi, Thư đã gửi, Terkirim, 已发送, 已发送邮件,
        已发邮件, 寄件備份, 已傳送, 送信済み, 送信済みアイテム, 送信済みトレイ, 送信済みメール,
        보낸 편지함, 보낸편지함, 보낸메일함
    """,
    Role.DRAFTS: """
        Drafts, Draft, Templates, Outbox, Unsent Messages, Entwürfe, Entwurf, Vorlagen,
        Postausgang, Brouillons, Brouillon, Modèles, Boîte d'envoi, Borradores, Plantillas,
        Bandeja de salida, Esborranys, Bozze, Posta in uscita, Rascunhos, Caixa de Saída,
        Concepten, Postvak UIT, Utkast, Kladder, Kladd, Luonnokset, Mustandid, Szkice,
        Wersje robocze, Kopie robocze, Koncepty, Piszkozatok, Ciorne, Schițe, Skice, Taslaklar,
        Πρόχειρα, Черновики, Исходящие, Чернетки, Чернови, טיוטות, المسودات, Thư nháp, Draf, 草稿,
        草稿箱, 草稿匣, 发件箱, 寄件匣, 下書き, 送信トレイ, 임시 보관함, 임시보관함
    """,
    Role.ARCHIVE: """
        Archive, Archives, Archived, Archiv, Archiviert, Archivo, Archivados, Arxiu, Archivio,
        Arquivo, Arquivo Morto, Archief, Arkiv, Arkisto, Arhiiv, Archiwum, Archív, Archívum,
        Arhivă, Arhiva, Arşiv, Αρχειοθήκη, Архив, Архів, ארכיון, الأرشيف, Lưu trữ, Arsip, 存档,
        归档, 封存, アーカイブ, 보관, 보관함
    """,
}
NAMES: dict[Role, tuple[str, ...]] = {
    role: tuple(name.strip() for name in names.split(",")) for role, names in _NAMES.items()
}
PARENTS = ("INBOX", "[Gmail]", "[Google Mail]")  # servers keep the special folders under these
SEPARATORS = "./"

_UTF7_RUN = re.compile(r"&([A-Za-z0-9+,]*)-")  # RFC 3501, 5.1.3


def decode_utf7(name: str) -> str:
    """A name that is not in IMAP's UTF-7, such as R&D, comes back as it is."""

    def decode_run(run: re.Match[str]) -> str:
        return f"+{run[1].replace(',', '/')}-".encode().decode("utf-7") if run[1] else "&"

    with suppress(UnicodeError):
        return _UTF7_RUN.sub(decode_run, name)
    return name


def levels(name: str) -> list[str]:
    """Returns the decoded levels of a folder's name, without a leading INBOX or [Gmail]."""
    found = [level for level in re.split(f"[{SEPARATORS}]", decode_utf7(name)) if level]
    while found and found[0].casefold() in map(str.casefold, PARENTS):
        del found[0]
    return found


def role_of_level(level: str) -> Role | None:
    """Takes one decoded level of a name, wherever it stands."""
    return _ROLES.get(_folded(level))


def role_of(name: str, flags: Iterable[str] = ()) -> Role | None:
    """`name` is the whole name, such as INBOX.Trash.2024: a subfolder shares its parent's role."""
    lower_flags = {flag.lower() for flag in flags}
    for role in Role:
        if role.flag.lower() in lower_flags:
            return role
    found = levels(name)
    return role_of_level(found[0]) if found else None


def _folded(level: str) -> str:
    """Drops case, accents, spaces and hyphens, in which programs and file systems differ."""
    letters = unicodedata.normalize("NFKD", level.casefold())
    return "".join(letter for letter in letters if letter.isalnum())


_ROLES = {_folded(name): role for role, names in NAMES.items() for name in names}
