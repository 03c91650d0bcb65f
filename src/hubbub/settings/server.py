from hubbub.settings.section import Section


class ServerSettings(Section):
    pass
