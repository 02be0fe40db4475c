import streamlit as st

from tongue_ui import session
from tongue_ui.study import JOBS, colleagues, settings, sharing, upkeep
from tongue_ui.widgets.job_panel import show_jobs
from tongue_ui.widgets.notices import shown_errors
from tongue_ui.widgets.outcomes import show_outcome

study = session.current_study()
SECTIONS = {
    "Classes and rules": (settings.classes, settings.rules),
    "Splits": (settings.splits,),
    "Export": (sharing.export,),
    "Models": (sharing.models_out, sharing.models_in),
    "Colleagues": (colleagues.send, colleagues.receive),
    "Backup": (upkeep.back_up, upkeep.restore),
    "Patients": (upkeep.merge, upkeep.withdraw),
}

st.title("Study")
first = "Colleagues" if study.setting("package") else next(iter(SECTIONS))
section = st.segmented_control(
    "Section", list(SECTIONS), default=first, required=True, label_visibility="collapsed"
)
with st.container():
    show_jobs(study, JOBS)
show_outcome()
for column, panel in zip(st.columns(2, gap="large"), SECTIONS[section or first], strict=False):
    with column, shown_errors():
        panel(study)
