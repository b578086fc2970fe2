; Inno Setup 6. packaging/build.py defines Version, App and Icon.
[Setup]
AppId=gammadoctor
AppName=gammadoctor
AppVersion={#Version}
DefaultDirName={autopf}\gammadoctor
DisableProgramGroupPage=yes
LicenseFile={#App}\LICENSE.txt
SetupIconFile={#Icon}
UninstallDisplayIcon={app}\gammadoctor-window.exe
OutputBaseFilename=gammadoctor-{#Version}-windows-setup
ArchitecturesAllowed=x64compatible
ArchitecturesInstallIn64BitMode=x64compatible
PrivilegesRequired=lowest
PrivilegesRequiredOverridesAllowed=dialog
SolidCompression=yes

[InstallDelete]
; An upgrade must not leave the last version's libraries behind. User data lives elsewhere.
Type: filesandordirs; Name: "{app}\_internal"

[Files]
Source: "{#App}\*"; DestDir: "{app}"; Flags: recursesubdirs ignoreversion

[Icons]
Name: "{autoprograms}\gammadoctor"; Filename: "{app}\gammadoctor-window.exe"
Name: "{autoprograms}\gammadoctor command line"; Filename: "{cmd}"; Parameters: "/k set ""PATH={app};%PATH%"" && gammadoctor --help"; WorkingDir: "%USERPROFILE%"

[Run]
Filename: "{app}\gammadoctor-window.exe"; Description: "Open gammadoctor"; Flags: postinstall nowait skipifsilent
