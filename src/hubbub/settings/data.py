from hubbub.settings.section import Section


class DataSettings(Section):
    pass
