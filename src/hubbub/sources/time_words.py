"""The words that dates and times are written with."""

# English, Spanish, Portuguese, French, German, Italian and Dutch, without accents.
MONTH_NAMES = (
    "january enero janeiro janvier januar janner gennaio januari",
    "february febrero fevereiro fevrier februar febbraio februari",
    "march marzo marco mars marz maerz mrz maart mrt",
    "april abril avril aprile",
    "may mayo maio mai maggio mei",
    "june junio junho juin juni giugno",
    "july julio julho juillet juli luglio",
    "august agosto aout augustus",
    "september septiembre setiembre setembro septembre settembre",
    "october octubre outubro octobre oktober ottobre",
    "november noviembre novembro novembre",
    "december diciembre dezembro decembre dezember dicembre",
)
MONTHS = {
    name[:length]: month
    for month, names in enumerate(MONTH_NAMES, 1)
    for name in names.split()
    for length in (3, 4, None)
    if name[:length] != "jui"
}
WEEKDAYS = """monday tuesday wednesday thursday friday saturday sunday lunes martes miercoles jueves viernes
    sabado domingo segunda terca quarta quinta sexta lundi mardi mercredi jeudi vendredi samedi dimanche
    montag dienstag mittwoch donnerstag freitag samstag sonntag lunedi martedi mercoledi giovedi venerdi
    sabato domenica maandag dinsdag woensdag donderdag vrijdag zaterdag zondag""".split()
FILLERS = {
    *(name[:length] for name in WEEKDAYS for length in (2, 3, 4, 5, None)),
    *"t st nd rd th er o of the at on de del a as la las le um uhr om alle ore feira h hs hrs 年 月 日".split(),
}

ZONE_HOURS = {
    **dict.fromkeys(("Z", "UT", "UTC", "GMT", "WET"), 0),
    "EST": -5,
    "EDT": -4,
    "CST": -6,
    "CDT": -5,
    "MST": -7,
    "MDT": -6,
    "PST": -8,
    "PDT": -7,
    "AKST": -9,
    "AKDT": -8,
    "HST": -10,
    "ADT": -3,
    "NST": -3.5,
    "NDT": -2.5,
    "BRT": -3,
    "BRST": -2,
    "ART": -3,
    "CLT": -4,
    "CLST": -3,
    "COT": -5,
    "PET": -5,
    "BST": 1,
    "WEST": 1,
    "CET": 1,
    "CEST": 2,
    "MEZ": 1,
    "MESZ": 2,
    "EET": 2,
    "EEST": 3,
    "MSK": 3,
    "WAT": 1,
    "CAT": 2,
    "SAST": 2,
    "EAT": 3,
    "PKT": 5,
    "WIB": 7,
    "SGT": 8,
    "HKT": 8,
    "JST": 9,
    "KST": 9,
    "AWST": 8,
    "ACST": 9.5,
    "ACDT": 10.5,
    "AEST": 10,
    "AEDT": 11,
    "NZST": 12,
    "NZDT": 13,
}
ZONE_REGIONS = {
    "ET": "America/New_York",
    "CT": "America/Chicago",
    "MT": "America/Denver",
    "PT": "America/Los_Angeles",
    "AET": "Australia/Sydney",
}
