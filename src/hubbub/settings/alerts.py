from hubbub.settings.section import Section


class AlertsSettings(Section):
    pass
