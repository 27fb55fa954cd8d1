"""The English words that the rules about lines and sentences know, each list as a pattern."""

from triplekit.text.operations import any_of

# These stand before a name or a number, and so never end a sentence.
TITLES = any_of(r"""
    Mr Mrs Ms Mx Messrs Mme Mlle Dr Drs Prof Profs Rev Fr Msgr Hon Pres Gov Govs Sen Sens Rep Reps
    Amb Atty Gen Lt Col Maj Capt Cmdr Adm Sgt Cpl Pvt Brig Det Insp Supt Ft Mt Ste vs v cf viz
    e\.g i\.e
""")
# These may end one, and do if a word follows that usually opens a sentence.
ABBREVIATIONS = any_of(r"""
    Inc Corp Co Cos Ltd Bros Assn Dept Univ Inst Jr Sr Esq St Sts Pt Ave Blvd Rd No Nos Nr Vol Vols
    Fig Figs Eq Eqs Ref Refs Sec Ch Art Ed Eds Op no vol fig pp ed eds etc al approx ca est sp spp
    var Jan Feb Mar Apr Aug Sep Sept Oct Nov Dec Ala Ariz Ark Calif Colo Conn Del Fla Ga Ill Ind Kan
    Kans Ky La Md Mass Mich Minn Miss Mo Mont Neb Nev Okla Ore Pa Tenn Tex Va Vt Wash Wis Wyo Ph
    Ph\.D [a-z](?:\.[a-z])*
""")
OPENERS = any_of("""
    The This That These Those There Then A An I We You He She It They His Her Its Their Our My In On
    At As By For From With After Before During Since Until When While If Although But And Yet So
    However Meanwhile Later Today Now Both Neither Some Many Most All Each Who What Why How Where Mr
    Mrs Ms Dr
""")
# These refer back to an earlier sentence: in mid-sentence, and as its first word.
PRONOUNS = any_of("he she they it his her their its him them there both")
BACK_WORDS = any_of("He She They It His Her Their Its There Both This That These")
# A line that ends with one of these most likely goes on.
JOINING_WORDS = any_of("the a an of and or in at to for by with from is was")
