from hubbub.settings.section import Section


class NamesSettings(Section):
    pass
